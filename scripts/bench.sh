#!/usr/bin/env bash
# Builds the benchmark and times the kernels. Every argument goes to that program.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

runs_on_gpu() {
  if [[ " $* " =~ \ --backend[\ =](cpu|cuda)\  ]]; then
    [[ ${BASH_REMATCH[1]} == cuda ]]
  else
    nvidia-smi --list-gpus &>/dev/null
  fi
}

parse_arguments
install_packages build test
program=sparsewire-bench
if ! runs_on_gpu "$@"; then
  program=sparsewire-bench-cpu
  use_mkl
fi
configure ON
build "$program"
exec "$BUILD_DIR/bin/$program" kernels \
  --json "$BUILD_DIR/kernels.json" --chart "$BUILD_DIR/kernels.svg" "$@"
