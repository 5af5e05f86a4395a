// Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstdint>

#include "core/buffer.h"
#include "core/dtype.h"

namespace sparsewire {

// A canonical CSR matrix in a back end's memory. Copies share it.
struct ResidentCsr {
  DType dtype = DType::kF32;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  Buffer offsets;  // Indices have 32 bits.
  Buffer column_indices;
  Buffer values;

  int64_t bytes() const { return offsets.size() + column_indices.size() + values.size(); }
};

}  // namespace sparsewire
