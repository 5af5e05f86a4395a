#pragma once

#include "absl/status/statusor.h"
#include "core/compress.h"
#include "core/convert.h"
#include "server/ops/context.h"
#include "server/ops/operands.h"

namespace sparsewire {

// Serves Convert, and Get. Blocks.
absl::StatusOr<OpResult> Convert(const Context& context, const Operand& source,
                                 const Conversion& conversion, const Delivery& delivery,
                                 const Caller& caller);

// Serves Compress in the same way, and fills in `report`.
absl::StatusOr<OpResult> Compress(const Context& context, const Operand& source,
                                  const Compression& compression, const Delivery& delivery,
                                  const Caller& caller, CompressionReport& report);

// The shape and the labels of a version, with no values. Blocks.
absl::StatusOr<OpResult> LabelsOnly(const Context& context, const Reference& source,
                                    const Caller& caller);

}  // namespace sparsewire
