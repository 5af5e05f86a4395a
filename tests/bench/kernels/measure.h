#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/backend.h"
#include "tests/bench/kernels/baselines/baseline.h"
#include "tests/bench/kernels/exercise.h"
#include "tests/bench/kernels/measurement.h"
#include "tests/bench/kernels/stopwatch.h"

namespace sparsewire::bench {

// What all the measurements of a run have in common.
struct Rig {
  Backend& backend;
  Lane& lane;
  std::vector<Baseline> baselines;
  Effort effort;
  double bandwidth = 0;
  // If set, each of these is timed in place of the planner's choice.
  std::optional<std::vector<Kernel>> kernels;
  std::span<const Kernel> entrants = backend.kernels();  // What the planner chooses from.
  int64_t rotated_bytes = 0;                             // See AddCopies.
};

// Gives `take` each case as soon as it is timed, with `set` and `matrix` left empty. A kernel that
// fails is recorded as such. The error is of a back end that can do no more.
absl::Status Measure(const Rig& rig, const Exercise& exercise,
                     absl::FunctionRef<void(Measurement)> take);

}  // namespace sparsewire::bench
