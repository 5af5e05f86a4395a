// Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstdint>

#include "core/shapes.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

// Positions in a matrix, as those of canonical CSR in a back end's memory. With no offsets, they
// are all of its positions, row after row.
struct Positions {
  MatrixShape shape;
  int64_t count = 0;
  const int32_t* offsets = nullptr;
  const int32_t* columns = nullptr;

  static Positions Of(const ResidentCsr& a) {
    return {{a.rows, a.columns},
            a.entries,
            a.offsets.As<const int32_t>().data(),
            a.column_indices.As<const int32_t>().data()};
  }
  static constexpr Positions AllOf(MatrixShape shape) { return {shape, shape.size()}; }

  constexpr int64_t RowStart(int64_t row) const {
    return offsets != nullptr ? offsets[row] : row * shape.columns;
  }

  constexpr int32_t Column(int64_t row, int64_t position) const {
    return offsets != nullptr ? columns[position] : static_cast<int32_t>(position - RowStart(row));
  }

  // The first position of a row from `column` on, or else the row's end.
  constexpr int64_t Find(int64_t row, int32_t column) const {
    if (offsets == nullptr || column == 0) return RowStart(row) + column;
    int32_t low = offsets[row];
    for (int32_t high = offsets[row + 1]; low < high;) {
      const int32_t middle = low + (high - low) / 2;
      if (columns[middle] < column) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

}  // namespace sparsewire
