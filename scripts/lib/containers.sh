# shellcheck shell=bash
# Containers with no engine and no registry: buildah, on a base from debootstrap.

readonly BARE=localhost/bare TOOLKIT=localhost/toolkit CONTAINER_CCACHE=/ccache

# Gives buildah a storage of its own until the job ends, with BARE in it.
start_containers() {
  storage=$(mktemp --directory --tmpdir=/var/tmp sparsewire-shipping.XXXXXX)
  trap 'rm --recursive --force --one-file-system "$storage"' EXIT
  printf '[storage]\ndriver = "vfs"\ngraphroot = "%s"\nrunroot = "%s"\n' \
    "$storage/graph" "$storage/run" >"$storage/storage.conf"
  export CONTAINERS_STORAGE_CONF=$storage/storage.conf BUILDAH_ISOLATION=chroot
  make_bare_image
}

# It reaches Debian as this machine does, and passes on the number of jobs.
make_bare_image() {
  local mirror proxy container system=$CACHE/bare-bookworm
  # shellcheck disable=SC2016  # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  if [[ ${proxy-} ]]; then export http_proxy=$proxy; fi # For debootstrap; buildah passes it on.
  if [[ ! -d $system ]]; then
    say "Making a bare Debian 12 in $system"
    debootstrap --variant=minbase bookworm "$storage/root" ${mirror:+"$mirror"} >/dev/null
    rm "$storage"/root/var/cache/apt/archives/*.deb
    mkdir --parents "$CACHE"
    mv "$storage/root" "$system"
  fi
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$system" /
  buildah config --env "CCACHE_DIR=$CONTAINER_CCACHE" \
    --env "CMAKE_BUILD_PARALLEL_LEVEL=$(job_count)" "$container"
  buildah commit --quiet --rm "$container" "$BARE" >/dev/null
}

# Stands in for NVIDIA's image: this machine's toolkit, less the large libraries that we do not use.
make_toolkit_image() {
  local nvcc container
  nvcc=$(command -v nvcc) || die "nvcc is missing"
  tar --create --file "$storage/toolkit.tar" --directory "$(dirname "$(realpath "$nvcc")")/.." \
    --exclude='lib'{cublas,cudnn,cufft,curand,cusolver,cusparseLt,nccl,npp,nvrtc}'*' .
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$storage/toolkit.tar" /usr/local/cuda
  buildah commit --quiet --rm "$container" "$TOOLKIT" >/dev/null
}

# Takes options of `buildah run`, "--" and a command. /src holds the checkout's files, tracked or new.
in_bare_debian() {
  local container
  container=$(buildah from --pull-never --name bare "$BARE")
  git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
    tar --create --file "$storage/src.tar" --directory "$ROOT" --ignore-failed-read --null -T -
  buildah add --quiet "$container" "$storage/src.tar" /src
  local options=()
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  buildah run "${options[@]}" "$container" "$@"
}
