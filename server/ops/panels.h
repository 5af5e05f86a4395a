// Products too wide for the workspace, taken a few columns at a time.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "server/ops/batched_product.h"

namespace sparsewire {

// `share` itself if it needs at most `bytes` of workspace. Otherwise the layouts, with no memory,
// of as many of its columns as do, and at least one.
Share FirstPanel(const Share& share, int64_t bytes);

// Every panel has the width of the first, for which `plan` was chosen. Leaves the lane idle.
absl::Status MultiplyInPanels(Lane& lane, const Plan& plan, const Share& share, int64_t bytes);

}  // namespace sparsewire
