# shellcheck shell=bash disable=SC2034  # The jobs read these variables.
# The command line of ./dev, and the way that its jobs speak.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
DEBS=$ROOT/build/packages
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sparsewire

usage() {
  cat <<'END'
Usage: ./dev JOB [ARGUMENT...]

  demo [FILE]     start a server, multiply by the matrix in FILE or by a generated one,
                  check the answers and show the batching
  test            build, and run the C++ tests and then the Python ones
  build           build the programs into build/bin/
  package         build the Debian packages into build/packages/
  shipping [PART...]
                  as root, try in a bare Debian 12: deb, fetch (FetchContent), image (the
                  CPU's) and demo; and only if it is named, gpu-image
  lint [FILE...]  run every static check; with FILEs, clang-tidy looks only at those
  fuzz [TARGET...] [--seconds N]
                  run each fuzzer, or those named, for N seconds (60) in build/fuzz/
  bench [ARG...]  time the kernels beside cuSPARSE, or on the CPU beside MKL and Eigen, and
                  write build/kernels.json and build/kernels.svg; --help lists the ARGs
  messages        bring the Python client's message modules up to date with proto/

Each job first installs the Debian packages that it needs. test, build and lint take
--preset default|cpu-only|asan|tsan; all but the default one build in build/PRESET/.
package and shipping take --preset release|release-cpu, and choose by whether nvcc is found.
CMAKE_BUILD_PARALLEL_LEVEL sets how many processes run at once.
END
}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

refuse() {
  printf 'dev: %s\n\n' "$*" >&2
  usage >&2
  exit 2
}

# Sets PRESET, its BUILD_DIR, and OPERANDS to the arguments that are not options.
parse_arguments() {
  PRESET=default
  OPERANDS=()
  while (($#)); do
    case $1 in
      --preset)
        (($# > 1)) || refuse "--preset needs a name"
        shift
        PRESET=$1
        ;;
      --preset=*) PRESET=${1#*=} ;;
      -h | --help) usage && exit ;;
      -*) refuse "there is no option called '$1'" ;;
      *) OPERANDS+=("$1") ;;
    esac
    shift
  done
  case $PRESET in
    default) BUILD_DIR=$ROOT/build ;;
    cpu-only | asan | tsan | release | release-cpu) BUILD_DIR=$ROOT/build/$PRESET ;;
    *) refuse "there is no preset called '$PRESET'" ;;
  esac
}

# The same, for the jobs that build what is shipped.
parse_release_arguments() {
  local preset=release-cpu
  if command -v nvcc >/dev/null; then preset=release; fi
  parse_arguments --preset "$preset" "$@"
  [[ $PRESET == release* ]] || refuse "the preset must be release or release-cpu, not '$PRESET'"
}
