// Which of an array's bytes a message carries. Every array here has passed CheckOutline. One that
// is cut, or is given to Owned, has no labels.
#pragma once

#include <cstdint>

#include "core/array.h"
#include "core/view.h"

namespace sparsewire {

// Some consecutive items, rows or columns.
struct Run {
  int64_t first = 0;
  int64_t count = 0;

  int64_t end() const { return first + count; }
};

// Some items of a batch, whose batch_offsets have passed CheckOffsets. Any other array is shared by
// all items, and stays as it is.
Array ItemsOf(const Array& array, Run items);

// Some columns of each item of a dense array. A vector has only the one.
Array ColumnsOf(const Array& dense, Run columns);

// Some rows of each item of a dense array.
Array RowsOf(const Array& dense, Run rows);

// A vector, or a matrix of one row or column, as one row.
Array AsRow(Array vector);

Array WithoutLabels(Array array);

// A dense array with gaps is copied, so that what lies in them is neither read nor sent. It keeps
// its order and its labels, and a broadcast stays one. Any other array is shared.
Array WithoutGaps(const Array& array);

// The size of WithoutGaps(array), found without a copy.
int64_t BytesToSend(const Array& array);

// WithoutGaps(array), with a copy of whatever it borrows.
Array Owned(const Array& array);

// `layout` with each broadcast extent cut to 1.
Layout WithoutRepeats(Layout layout);

}  // namespace sparsewire
