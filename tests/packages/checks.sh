# shellcheck shell=bash disable=SC2034  # The tests read these variables.
# What every test here starts from: an empty working directory outside the checkout, and checks.

set -euo pipefail
HERE=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
SOURCE=$(realpath "$HERE/../..")
unset "${!SPARSEWIRE_@}"
export no_proxy=127.0.0.1

SCRATCH=$(mktemp --directory)
cd "$SCRATCH"
trap 'jobs -p | xargs --no-run-if-empty kill; wait; rm --recursive --force "$SCRATCH"' EXIT

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# Takes a pattern, and a command that must succeed and print what matches it.
expect() {
  local output
  output=$("${@:2}") || fail "${*:2} exited $?: $output"
  # shellcheck disable=SC2053
  [[ $output == $1 ]] || fail "${*:2} printed '$output', not '$1'"
}

skip_without() {
  if command -v "$1" >/dev/null; then return; fi
  [[ ${CI-} != true ]] || fail "$1 is missing"
  echo "Skipped: $1 is missing"
  exit 77
}

apt_install() {
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends "$@" >/dev/null
}

# Runs a command that is or becomes a server, until the test ends. Sets ADDRESS once it is ready.
start_server() {
  local ready
  mkfifo server.out
  "$@" >server.out 2>server.log &
  read -r ready <server.out || fail "the server did not start: $(<server.log)"
  rm server.out
  echo "$ready"
  [[ $ready =~ ^ready\ grpc=([^ ]+) ]] || fail "the server did not say that it is ready"
  ADDRESS=${BASH_REMATCH[1]}
}

stop_server() {
  kill %+
  wait %+ || fail "the server exited $?: $(<server.log)"
}

# Builds a copy of examples/cpp, with the given options for CMake.
build_example() {
  cp --recursive "$SOURCE/examples/cpp" example
  cmake -S example -B example/build -G Ninja "$@"
  cmake --build example/build
}

# The main job: put, multiply and check.
run_example() {
  expect 'All 1000 second differences of the squares are 2' example/build/laplacian "$ADDRESS"
}

configure_neighbour() {
  cp --recursive "$HERE/neighbour" .
  cmake -S neighbour -B neighbour/build -G Ninja "$@"
}
