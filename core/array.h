#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/elements.h"

namespace sparsewire {

enum class Format : uint8_t { kDense, kCoo, kCsr };

// "dense", "coo" or "csr".
const char* NameOf(Format format);

// An array as a user, a file or the wire holds it. Nothing about it is checked: Dense::From and
// CanonicalCsr::From do that. Sparse entries may come in any order, and duplicates add.
struct Array {
  Format format = Format::kDense;
  std::vector<int64_t> shape;    // Two extents; a dense vector may have one.
  std::vector<int64_t> strides;  // Dense: one for each extent, in elements. Empty is row-major.
  Elements values;
  Elements offsets;         // CSR: where each row starts, and then the number of entries.
  Elements row_indices;     // COO.
  Elements column_indices;  // COO and CSR.

  DType dtype() const { return values.dtype(); }
};

Array CsrArray(int64_t rows, int64_t columns, Elements offsets, Elements column_indices,
               Elements values);
Array CooArray(int64_t rows, int64_t columns, Elements row_indices, Elements column_indices,
               Elements values);

// Views of the caller's vectors or spans, which must outlive them. Indices are int32_t or int64_t.
Array CsrView(int64_t rows, int64_t columns, const auto& offsets, const auto& column_indices,
              const auto& values) {
  return CsrArray(rows, columns, Elements::Borrow(offsets), Elements::Borrow(column_indices),
                  Elements::Borrow(values));
}
Array CooView(int64_t rows, int64_t columns, const auto& row_indices, const auto& column_indices,
              const auto& values) {
  return CooArray(rows, columns, Elements::Borrow(row_indices), Elements::Borrow(column_indices),
                  Elements::Borrow(values));
}

// Checks all that can be known without reading an element: the shape, the strides, the dtypes, and
// that each part which the format has, and no other, is there at its right length. Errors start
// with the name of the field at fault.
absl::Status CheckOutline(const Array& array);

// Such as "1000 x 1200".
std::string ShapeText(const std::vector<int64_t>& shape);

}  // namespace sparsewire
