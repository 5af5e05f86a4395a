// The sizes of matrices and of their products. Counts saturate, as in sizes.h. Free of Abseil, so
// that CUDA files can include it.
#pragma once

#include <cstdint>

#include "core/sizes.h"

namespace sparsewire {

// Which of A, its transpose and its conjugate transpose a product uses.
enum class Op : uint8_t { kNone, kTranspose, kAdjoint };

// How the elements of a matrix lie in memory.
enum class Order : uint8_t { kRowMajor, kColumnMajor };

struct MatrixShape {
  int64_t rows = 0;
  int64_t columns = 0;

  constexpr int64_t size() const { return SaturatingProduct(rows, columns); }
  constexpr MatrixShape Transposed() const { return {columns, rows}; }
  constexpr MatrixShape After(Op op) const { return op == Op::kNone ? *this : Transposed(); }

  // The elements from one row to the next, or from one column to the next, if there are no gaps.
  constexpr int64_t LeadingDimension(Order order) const {
    return order == Order::kRowMajor ? columns : rows;
  }

  friend constexpr bool operator==(const MatrixShape&, const MatrixShape&) = default;
};

// C = A B, where A is m x k and B is k x n.
struct GemmShape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  constexpr MatrixShape b() const { return {k, n}; }

  // If A is dense.
  constexpr int64_t multiply_adds() const { return SaturatingProduct(m, n, k); }

  friend constexpr bool operator==(const GemmShape&, const GemmShape&) = default;
};

}  // namespace sparsewire
