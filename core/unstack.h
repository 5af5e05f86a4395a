#pragma once

#include "absl/status/status.h"
#include "core/array.h"
#include "core/convert.h"

namespace sparsewire {

// The last step of a conversion: fills the parts of `result`, which has its format, shapes and
// batch, and applies the capacity and the index dtype. `lines` holds the rows of every item in turn
// (their columns for CSC, or their rows of blocks for BSR) as CSR with 32-bit indices.
absl::Status Unstack(const Array& lines, const Conversion& conversion, Array& result);

}  // namespace sparsewire
