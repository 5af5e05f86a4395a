#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire {

// Takes a sparse array that has passed CheckOutline to plain COO, CSR or CSC: with every index read
// and in range, no padding, no blocks, and the items of a batch each below the last. Entries keep
// their order. A plain array is shared, not copied.
absl::StatusOr<Array> Flatten(const Array& outlined);

}  // namespace sparsewire
