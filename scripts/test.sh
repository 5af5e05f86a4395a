#!/usr/bin/env bash
# Builds everything and runs the tests.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

parse_arguments "$@"
((${#OPERANDS[@]} == 0)) || refuse "test does not take '${OPERANDS[0]}'"

install_packages build test
# Debian starts these as services, so only CI installs them unasked.
if [[ ${CI-} == true ]]; then install_packages services; fi
PATH=$PATH:/usr/sbin
use_conda_programs minio
configure ON
build
cd "$ROOT"
ctest --preset "$PRESET" --parallel "$(job_count)" --no-tests=error

# Python is not built for the sanitizers, and the suites above have had their server.
[[ $PRESET != ?san ]] || exit 0
use_conda_programs grpcurl helm kubectl kube-apiserver etcd docker-compose
use_python client/python/tests/requirements.txt tests/deploy/requirements.txt
export SPARSEWIRE_BIN_DIR=$BUILD_DIR/bin
pytest --quiet client/python
pytest --quiet tests/deploy
