// A product with one vector, on CSR as it is. It serves until a layout has been tuned.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/view.h"

namespace sparsewire::plain {

struct Matrix {
  DType dtype;
  int64_t entries;
  const int32_t* offsets;
  const int32_t* columns;
  const void* values;
};

// x and y are contiguous, and y has the dtype of the sums.
cudaError_t LaunchProduct(const Matrix& a, View x, MutableView y, cudaStream_t stream);

}  // namespace sparsewire::plain
