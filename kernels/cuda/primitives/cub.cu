#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/primitives/cub.h"
#include "kernels/cuda/runtime/for_each.cuh"

namespace sparsewire {

cudaError_t CubSortPositions(void* scratch, size_t* scratch_bytes, const uint32_t* keys,
                             uint32_t* sorted_keys, uint32_t* positions, uint32_t* sorted_positions,
                             uint32_t count, int key_bits, cudaStream_t stream) {
  if (scratch != nullptr) {
    const cudaError_t error =
        ForEach(count, stream, [=] __device__(int64_t index) { positions[index] = index; });
    if (error != cudaSuccess) return error;
  }
  return cub::DeviceRadixSort::SortPairs(scratch, *scratch_bytes, keys, sorted_keys, positions,
                                         sorted_positions, count, 0, key_bits, stream);
}

cudaError_t CubExclusiveSum(void* scratch, size_t* scratch_bytes, int64_t* numbers, int64_t count,
                            cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(scratch, *scratch_bytes, numbers, count, stream);
}

}  // namespace sparsewire
