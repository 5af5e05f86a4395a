#pragma once

#include "absl/status/status.h"
#include "core/array.h"

namespace sparsewire {

// Reads every offset and index of a sparse array that has passed CheckOutline. InvalidArgument
// names the field, the first bad position and the value there.
absl::Status CheckIndices(const Array& outlined);

}  // namespace sparsewire
