// The CUB algorithms that plans are built from, in one file because they are slow to compile. As in
// CUB, a call with no scratch memory only reports how much it needs.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace sparsewire {

// Stable, by the low `key_bits` bits of each key. Writes 0, 1, 2... to `positions` first.
cudaError_t CubSortPositions(void* scratch, size_t* scratch_bytes, const uint32_t* keys,
                             uint32_t* sorted_keys, uint32_t* positions, uint32_t* sorted_positions,
                             uint32_t count, int key_bits, cudaStream_t stream);

// In place.
cudaError_t CubExclusiveSum(void* scratch, size_t* scratch_bytes, int64_t* numbers, int64_t count,
                            cudaStream_t stream);

}  // namespace sparsewire
