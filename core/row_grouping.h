// The steps from entries in any order to sorted rows. Every index given here is in range already.
#pragma once

#include <cstdint>
#include <span>

#include "core/array.h"

namespace sparsewire {

// Buckets COO entries by row, keeping their order within each. Returns CSR in memory of its own.
// All indices, in and out, have 32 bits.
Array GroupByRow(const Array& coo);

// The row of each entry of a CSR matrix.
Elements RowOfEachEntry(std::span<const int32_t> offsets);

// Whether the columns of each row of a CSR array with 32-bit indices rise strictly.
bool RowsAreSorted(const Array& csr);

// Sorts each row and adds its duplicates. Works in place: nothing else may share csr's memory.
void SortAndSumRows(Array& csr);

}  // namespace sparsewire
