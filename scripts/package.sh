#!/usr/bin/env bash
# Builds the Debian packages.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

parse_release_arguments "$@"
((${#OPERANDS[@]} == 0)) || refuse "package does not take '${OPERANDS[0]}'"

install_packages build package
configure OFF
build
rm --recursive --force "$DEBS"
cpack --config "$BUILD_DIR/CPackConfig.cmake" -B "$DEBS" >&2
rm --recursive "$DEBS/_CPack_Packages"
say "The packages are in $DEBS"
