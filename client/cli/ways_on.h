// What to try when an iteration has not converged, in the words of the command line.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "core/iteration_settings.h"

namespace sparsewire::cli {

// Each adds its advice to NOT_CONVERGED, and leaves any other status as it is. `known` is empty if
// only the server knows why the iteration stopped.
absl::Status WithWaysOn(const absl::Status& status, const SolveSettings& settings,
                        std::span<const Convergence> known = {});
absl::Status WithWaysOn(const absl::Status& status, const PageRankSettings& settings);

// `status`, with the flag in place of the field if it says how to skip an unknown label.
absl::Status WithSkipFlag(const absl::Status& status);

}  // namespace sparsewire::cli
