#!/usr/bin/env bash
# Writes the Python client's message modules afresh from the .proto files.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

(($# == 0)) || refuse "messages does not take '$1'"

install_packages build
rm --recursive --force "$PYTHON_MESSAGES"
generate_python_messages "$PYTHON_MESSAGES"
