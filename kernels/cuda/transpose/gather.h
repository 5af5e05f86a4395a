// Fills a transposed matrix, given its entries in sorted order.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/resident_csr.h"

namespace sparsewire {

// Writes the offsets from the row of each entry.
cudaError_t LaunchFindOffsets(const uint32_t* rows, const ResidentCsr& transposed,
                              cudaStream_t stream);

// Writes the columns and values from the position in `a` of each entry.
cudaError_t LaunchGatherEntries(const ResidentCsr& a, const uint32_t* positions,
                                const ResidentCsr& transposed, cudaStream_t stream);

}  // namespace sparsewire
