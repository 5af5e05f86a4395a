#pragma once

#include <algorithm>

namespace sparsewire {

// The widest load that a thread can issue.
inline constexpr int kWidestLoad = 16;

// The 32 banks of L1 and shared memory, which a warp can read once each at a time.
inline constexpr int kBankRowBytes = 128;

// Where element `k` of thread `lane` lies when each of a warp's 32 threads has `count` elements of
// `size` bytes. The threads take turns by the widest load, so that each load of the warp reads one
// run of memory.
constexpr int InterleavedIndex(int lane, int k, int count, int size) {
  const int turn = std::min(count, kWidestLoad / size);
  return (k / turn * 32 + lane) * turn + k % turn;
}

}  // namespace sparsewire
