#!/usr/bin/env bash
# Builds the programs, the benchmarks among them, but not the tests.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

parse_arguments "$@"
((${#OPERANDS[@]} == 0)) || refuse "build does not take '${OPERANDS[0]}'"

install_packages build test
configure ON
mapfile -t programs < <(outputs_in bin)
build "${programs[@]}"
say "The programs are in $BUILD_DIR/bin"
