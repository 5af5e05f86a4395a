// Timing a plan on operands that are made up for the purpose.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "kernels/planner/shelf.h"

namespace sparsewire {

// Seconds since any fixed moment.
using Clock = std::function<double()>;
double SteadySeconds();

// The workspace that TimeProduct takes, beside the kernel's own.
int64_t TrialBytes(const Shelf& shelf, int64_t width);

// The seconds that one product takes. It costs about a millisecond, or two products if they are
// longer, and less for a plan that is far slower than `to_beat`. Leaves the lane idle.
absl::StatusOr<double> TimeProduct(Lane& lane, const Shelf& shelf, const Plan& plan, int64_t width,
                                   double to_beat, const Clock& clock);

}  // namespace sparsewire
