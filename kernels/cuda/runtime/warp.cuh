// Exchanges between the threads of a warp, all of which must take part.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

#include "kernels/cuda/runtime/for_each.cuh"

namespace sparsewire {

__device__ inline int LaneIndex() { return threadIdx.x % kWarpSize; }

// The `object` of thread `source`, counted within this thread's team of `team_size`.
template <typename T>
__device__ T Shuffle(T object, int source, int team_size = kWarpSize) {
  uint32_t words[DivideUp(sizeof(T), sizeof(uint32_t))] = {};
  memcpy(words, &object, sizeof(T));
#pragma unroll
  for (uint32_t& word : words) word = __shfl_sync(kWholeWarp, word, source, team_size);
  memcpy(&object, words, sizeof(T));
  return object;
}

__device__ inline int32_t WarpMin(int32_t value) { return __reduce_min_sync(kWholeWarp, value); }
__device__ inline int32_t WarpMax(int32_t value) { return __reduce_max_sync(kWholeWarp, value); }
__device__ inline int32_t WarpSum(int32_t value) { return __reduce_add_sync(kWholeWarp, value); }

}  // namespace sparsewire
