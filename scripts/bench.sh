#!/usr/bin/env bash
# Builds the benchmarks and times the kernels. Every argument goes to that program.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

parse_arguments
install_packages build test
configure ON
build sparsewire-bench
exec "$BUILD_DIR/bin/sparsewire-bench" kernels "$@"
