# shellcheck shell=bash source-path=SCRIPTDIR
# What every job starts from.

set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/arguments.sh"
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
source "$(dirname "${BASH_SOURCE[0]}")/cmake.sh"
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"
source "$(dirname "${BASH_SOURCE[0]}")/python.sh"
