#!/usr/bin/env bash
# Tries each way of getting Sparsewire, in a bare Debian 12 of its own.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"
# shellcheck source=scripts/lib/containers.sh
source "$(dirname "$0")/lib/containers.sh"

# Takes a target of the Dockerfile, and options for its build. It uses this machine's compiler cache,
# which also has the work of ./dev package if this machine's libraries are up to date.
try_target() {
  local cache
  cache=$(ccache --get-config cache_dir)
  mkdir --parents "$cache"
  buildah bud --pull-never --format docker --volume "$cache:$CONTAINER_CCACHE" \
    --build-arg "BASE=$BARE" --target "$1" --tag "localhost/sparsewire:$1" "${@:2}" "$ROOT"
  "$ROOT/tests/packages/image_test.sh" "localhost/sparsewire:$1"
}

try_image() { try_target cpu; }

try_gpu-image() {
  make_toolkit_image
  try_target gpu --build-arg "CUDA_BASE=$TOOLKIT"
}

# With no cache, so that its time is a newcomer's.
try_demo() {
  in_bare_debian --env 'TIMEFORMAT=The demo took %0R s, and %0U + %0S s of CPU' -- \
    bash -c 'time /src/dev demo'
}

try_deb() {
  "$ROOT/dev" package --preset "$PRESET"
  in_bare_debian --volume "$DEBS:/debs:ro" -- /src/tests/packages/deb_test.sh /debs
}

try_fetch() {
  "$ROOT/dev" package --preset "$PRESET"
  in_bare_debian --volume "$DEBS:/debs:ro" -- /src/tests/packages/git_test.sh /debs
}

parse_release_arguments "$@"
((${#OPERANDS[@]})) || OPERANDS=(deb fetch image demo)
for part in "${OPERANDS[@]}"; do
  declare -F "try_$part" >/dev/null || refuse "shipping has no part called '$part'"
done
((EUID == 0)) || die "debootstrap and chroot need root"

install_packages build shipping
start_containers
for part in "${OPERANDS[@]}"; do
  say "Trying: $part"
  "try_$part"
  buildah rm --all >/dev/null
done
say "These work: ${OPERANDS[*]}"
