// Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstdint>

#include "core/view.h"

namespace sparsewire {

// Which of A and its transpose a product uses.
enum class Op : uint8_t { kNone, kTranspose };

// What becomes of a product P before it is stored: alpha P + beta C.
struct Epilogue {
  double alpha = 1;
  double beta = 0;
  View c;  // Has the shape and dtype of the result. Not read when beta is 0.

  constexpr bool reads_c() const { return beta != 0; }
  constexpr bool is_identity() const { return alpha == 1 && !reads_c(); }

  template <typename T>
  constexpr T Apply(T product, int64_t row, int64_t column) const {
    const T scaled = static_cast<T>(alpha) * product;
    return reads_c() ? scaled + static_cast<T>(beta) * c.At<T>(row, column) : scaled;
  }

  // The epilogue of some of the result's columns.
  constexpr Epilogue Columns(int64_t first, int64_t count) const {
    return {alpha, beta, reads_c() ? c.Columns(first, count) : c};
  }
};

}  // namespace sparsewire
