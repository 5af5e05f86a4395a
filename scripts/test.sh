#!/usr/bin/env bash
# Builds everything and runs the tests.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

parse_arguments "$@"
((${#OPERANDS[@]} == 0)) || refuse "test does not take '${OPERANDS[0]}'"

install_packages build test
configure ON
build
cd "$ROOT"
exec ctest --preset "$PRESET" --parallel "$(job_count)" --no-tests=error
