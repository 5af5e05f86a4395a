# shellcheck shell=bash
# Configures and builds the PRESET that parse_arguments chose.

# NVIDIA's packages do not put nvcc on the path.
PATH=$PATH:/usr/local/cuda/bin

# One process a core, while each can have the 2 GiB that a file with gRPC's headers may take.
job_count() {
  if [[ ${CMAKE_BUILD_PARALLEL_LEVEL-} ]]; then
    echo "$CMAKE_BUILD_PARALLEL_LEVEL"
    return
  fi
  local cores bytes container_limit fit
  cores=$(nproc)
  bytes=$(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) * 1024))
  container_limit=$(grep -sx '[0-9]*' /sys/fs/cgroup/memory.max || echo "$bytes")
  fit=$(((container_limit < bytes ? container_limit : bytes) >> 31))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

# Takes ON or OFF: whether the tests, and the preset's benchmarks, are part of the build.
configure() {
  local options=(-DSPARSEWIRE_TESTS="$1")
  if [[ ${CI-} == true ]]; then options+=(-DSPARSEWIRE_WERROR=ON); fi
  say "Configuring the $PRESET preset"
  cmake -S "$ROOT" --preset "$PRESET" "${options[@]}" >&2
}

# Builds the given targets, or all of them.
build() {
  say Building
  cmake --build "$BUILD_DIR" --parallel "$(job_count)" -- "$@" >&2
}

# The files that the build makes directly or deeper inside the given folder of BUILD_DIR.
outputs_in() {
  ninja -C "$BUILD_DIR" -t targets all | sed -n "s|^\($1/[^:]*\):.*|\1|p"
}
