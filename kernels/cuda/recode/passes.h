// The passes of transposition, fromdense and todense. Dense matrices are row-major, with no gaps.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/view.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

// Writes the offsets of a transposed matrix from the row of each of its entries, in order.
cudaError_t LaunchFindOffsets(const uint32_t* rows, const ResidentCsr& transposed,
                              cudaStream_t stream);

// Writes its columns and values from the position in `a` of each entry.
cudaError_t LaunchGatherEntries(const ResidentCsr& a, const uint32_t* positions, bool conjugate,
                                const ResidentCsr& transposed, cudaStream_t stream);

// fromdense gives a warp this many elements in a run, whatever the length of the rows.
inline constexpr int64_t kElementsPerRun = 512;

// Writes the number of non-zeros in each run, and a zero after them.
cudaError_t LaunchCountNonZeros(View dense, int64_t* counts, cudaStream_t stream);

// Given the scanned counts, fills `csr`. The dense matrix is not empty.
cudaError_t LaunchCollectNonZeros(View dense, const int64_t* starts, const ResidentCsr& csr,
                                  cudaStream_t stream);

// Writes the entries of `csr` over a matrix of zeros.
cudaError_t LaunchSpreadEntries(const ResidentCsr& csr, MutableView dense, cudaStream_t stream);

}  // namespace sparsewire
