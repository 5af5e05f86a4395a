#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "server/ops/context.h"
#include "server/ops/operands.h"

namespace sparsewire {

// Checks `array`, stores its canonical form, and starts to plan a sparse matrix. Blocks.
absl::StatusOr<Catalog::PutResult> Put(const Context& context, const Destination& destination,
                                       const Array& array);

}  // namespace sparsewire
