// Checks that the fields, dtypes and shapes of a Conv2d go together.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "server/ops/conv2d/conv2d.h"

namespace sparsewire {

// It has the images that its kind reads, and no others.
struct CheckedConvolution {
  ConvShape shape;
  std::optional<Dense> x;
  std::optional<Dense> dy;
  std::optional<Dense> c;
  // Of the product that gives y, with a row for each channel, and with no c. Of a gradient, only
  // the dtypes and the order count.
  CheckedStage stage;
};

absl::StatusOr<CheckedConvolution> CheckConvolution(OperandOpener& operands,
                                                    const Conv2dInputs& request);

}  // namespace sparsewire
