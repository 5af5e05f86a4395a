// Sorting and scanning on a lane, in scratch memory.
#pragma once

#include <cstdint>

#include "kernels/cuda/runtime/cuda_lane.h"

namespace sparsewire {

struct SortedKeys {
  DeviceArray<uint32_t> keys;
  DeviceArray<uint32_t> positions;  // Where each stood before.
};

// Stable. No key is above `largest_key`.
SortedKeys SortKeys(CudaLane& lane, const DeviceArray<uint32_t>& keys, uint32_t largest_key);

// Replaces each number by the sum of those before it, and waits to return the last of these sums.
int64_t ExclusiveSum(CudaLane& lane, const DeviceArray<int64_t>& numbers);

}  // namespace sparsewire
