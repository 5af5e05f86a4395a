#!/usr/bin/env bash
# To build all of the SDK this way takes minutes, and is left to ./dev shipping fetch.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"

configure_neighbour -DCHECKOUT="$SOURCE" -DKIND=SHARED
cd neighbour/build

libraries() { ninja -t targets all | sed -nE 's/^libsparsewire_(.*)\.a:.*/\1/p' | sort | xargs; }
packages() { sed -nE 's/^([A-Za-z0-9_-]+)_DIR:PATH=.*cmake.*/\1/p' CMakeCache.txt | sort -f | xargs; }
expect 'client codec core messages transport' libraries
expect 'absl Eigen3 TBB' packages
! grep -E '^CMAKE_CUDA|^CPACK_|^CCACHE' CMakeCache.txt || fail "the parent's cache has more than it needs"
expect 'CMAKE_BUILD_TYPE:STRING=' grep ^CMAKE_BUILD_TYPE: CMakeCache.txt

cmake --install . --prefix "$SCRATCH/prefix"
[[ ! -e $SCRATCH/prefix ]] || fail "the parent installs our files"

# Each side must find its own core/error.h.
ours=_deps/sparsewire-build/core/CMakeFiles/sparsewire_core.dir/error.cc.o
theirs=CMakeFiles/neighbour.dir/neighbour.cc.o
ninja "$ours" "$theirs"
expect '* -fPIC *' ninja -t commands -s "$ours"
! ninja -t commands -s "$theirs" | grep -E -e "-I$SOURCE( |$)" -e ' -O| -DNDEBUG' ||
  fail "our flags reach the parent"
