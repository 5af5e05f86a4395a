#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/array.h"
#include "server/ops/context.h"

namespace sparsewire {

// Checks `array`, stores its canonical form, and starts to plan it. Blocks.
absl::StatusOr<Catalog::PutResult> Put(const Context& context, absl::string_view name,
                                       const Array& array, const Catalog::PutOptions& options);

}  // namespace sparsewire
