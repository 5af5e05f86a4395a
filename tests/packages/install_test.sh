#!/usr/bin/env bash
# Takes the build directory.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"

for component in programs sdk; do cmake --install "$1" --component "$component" --prefix first; done
mv first moved
expect sparsewire ls moved/include
expect 'client.h eigen.h internal local.h process_settings.h v1' \
  env --chdir moved/include/sparsewire bash -c 'echo *'
! grep --recursive --fixed-strings -e "$SOURCE" -e "$1" moved/lib*/cmake ||
  fail "the package names the tree that built it"
protoc --proto_path moved/include --descriptor_set_out api.binpb sparsewire/v1/service.proto
! ldd moved/bin/sparsewire-server | grep -E 'cusparse|nvJitLink' | grep -vF "$SCRATCH/moved" ||
  fail "the server needs a library of CUDA that was not installed with it"

configure_neighbour -DCMAKE_PREFIX_PATH="$SCRATCH/moved" -DKIND=OBJECT
cmake --build neighbour/build

build_example -DCMAKE_PREFIX_PATH="$SCRATCH/moved"
start_server moved/bin/sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store store
run_example
expect '*laplacian*' moved/bin/sparsewire ls --server "$ADDRESS"
