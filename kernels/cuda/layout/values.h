// A real matrix with at most 256 distinct values stores a byte for each, which indexes a table.
// Values are told apart by their bits, so nothing is lost. All must be finite, so that padding
// with any code adds nothing to a sum when its x is taken as zero.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "kernels/cuda/layout/builder.h"

namespace sparsewire {

// How a layout stores the matrix's values.
struct Coding {
  DType dtype = DType::kF32;
  const void* table = nullptr;  // In the dtype of the sums. Null if values stand for themselves.

  constexpr int size() const { return table != nullptr ? 1 : static_cast<int>(SizeOf(dtype)); }
};

struct CodedValues {
  Coding coding;
  const void* entries;  // In CSR order. They last as long as the builder and the matrix.
};

// Codes if they can be had, or else the plain values.
CodedValues CodeValues(Builder& builder, const ResidentCsr& a);

}  // namespace sparsewire
