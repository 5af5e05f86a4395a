// InvalidArgument from these names the field, the first bad position and the value there.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/array.h"

namespace sparsewire {

// That `offsets`, which is not empty, starts at 0, never falls, and ends at `entries`.
absl::Status CheckOffsets(const char* field, const Elements& offsets, int64_t entries);

// Reads every offset and index of a sparse array that has passed CheckOutline and is not a batch.
// Only in padded COO may there be padding.
absl::Status CheckIndices(const Array& outlined);

}  // namespace sparsewire
