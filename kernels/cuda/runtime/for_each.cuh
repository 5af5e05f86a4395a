#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "core/sizes.h"

namespace sparsewire {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;

__device__ inline int64_t ThreadIndex() {
  return blockIdx.x * static_cast<int64_t>(blockDim.x) + threadIdx.x;
}

template <typename Body>
__global__ void ForEachKernel(int64_t count, Body body) {
  if (const int64_t index = ThreadIndex(); index < count) body(index);
}

// Runs `body(index)` on a thread of its own for each index in [0, count). Indices 32k to 32k + 31
// share a warp.
template <typename Body>
cudaError_t ForEach(int64_t count, cudaStream_t stream, Body body) {
  constexpr int kBlockThreads = 256;
  if (count == 0) return cudaSuccess;
  ForEachKernel<<<DivideUp(count, kBlockThreads), kBlockThreads, 0, stream>>>(count, body);
  return cudaGetLastError();
}

// The first index in [0, count) at which `is_before` is false. It must be true up to there only.
template <typename Predicate>
__device__ int64_t PartitionPoint(int64_t count, Predicate is_before) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = (low + count) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace sparsewire
