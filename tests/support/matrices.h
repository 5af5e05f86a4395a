// Small matrices written out in tests, and larger ones made from a seed.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/canonical_csr.h"
#include "core/dense.h"

namespace sparsewire {

using Rows = std::vector<std::vector<double>>;

struct Entry {
  int64_t row;
  int64_t column;
  double value;
};

Elements Numbers(DType dtype, const std::vector<double>& numbers);
// This and ToRows give the real parts.
std::vector<double> ToDoubles(const Elements& elements);

// Unchecked, with 64-bit indices, in the order given.
Array Coo(int64_t rows, int64_t columns, const std::vector<Entry>& entries,
          DType dtype = DType::kF64);

// Stores the non-zeros of `rows`.
CanonicalCsr Sparse(const Rows& rows, DType dtype = DType::kF64);

// Row r has min(length(r), columns) entries in random columns. Values, and both parts of
// complex ones, are in [-1, 1); integers are between -127 and 127.
CanonicalCsr RandomCsr(int64_t rows, int64_t columns, const std::function<int64_t(int64_t)>& length,
                       DType dtype, uint64_t seed);

// Such values. Each group has two random positions, less any that lie past the last column.
CanonicalCsr RandomTwoFour(int64_t rows, int64_t columns, DType dtype);

// Such values, gaps included.
Dense RandomDense(const Layout& layout, DType dtype, uint64_t seed);

// Row-major.
Dense DenseOf(const Rows& rows, DType dtype = DType::kF64);

Rows ToRows(View view);
Rows ToRows(const CanonicalCsr& matrix);

}  // namespace sparsewire
