// The steps from entries in any order to sorted rows. Every index given here is in range already.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/array.h"
#include "core/sizes.h"

namespace sparsewire {

// Buckets COO entries by row, keeping their order within each. Returns CSR in memory of its own.
// All indices, in and out, have 32 bits.
Array GroupByRow(const Array& coo);

// The row of each entry of a CSR matrix, counted anew every `period` rows, in memory of its own.
Elements RowOfEachEntry(std::span<const int32_t> offsets, int64_t period = kSaturated);

// The transpose of a CSR array with 32-bit indices. Each of its rows comes out sorted.
Array GroupByColumn(const Array& csr);

// Whether the columns of each row of a CSR array with 32-bit indices rise strictly.
bool RowsAreSorted(const Array& csr);

// Sorts each row and adds its duplicates. Works in place: nothing else may share csr's memory.
// Refuses finite duplicates whose sum overflows their dtype.
absl::Status SortAndSumRows(Array& csr);

}  // namespace sparsewire
