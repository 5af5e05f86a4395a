// The passes that turn CSR into cuSPARSE's sliced ELL. A slice holds the first entry of each of its
// rows, then the second of each, and so on, with column -1 where a row has run out.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/resident_csr.h"

namespace sparsewire::bench {

// Writes the padded size of each slice.
cudaError_t LaunchSizeSlices(const ResidentCsr& a, int slice_rows, int64_t* sizes,
                             cudaStream_t stream);

struct SlicedEll {
  int slice_rows = 0;
  Buffer offsets;  // Indices have 32 bits.
  Buffer column_indices;
  Buffer values;
};

// `starts` holds the sum of the sizes before each slice, and then the sum of all.
cudaError_t LaunchFillSlices(const ResidentCsr& a, const int64_t* starts, const SlicedEll& ell,
                             cudaStream_t stream);

}  // namespace sparsewire::bench
