#pragma once

#include <cstdint>

#include "core/array.h"
#include "core/io/tensor.h"

namespace sparsewire {

// The COO form of SciPy's DIA, in which data[d][j] lies at row j - offsets[d] and column j. Zeros,
// and elements that fall outside the matrix, are not entries. The extents must be valid, and `data`
// must have a row for each offset.
Array CooOfDiagonals(MatrixShape shape, const Elements& offsets, const Tensor& data);

}  // namespace sparsewire
