// Which of our plans are timed.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/backend.h"
#include "tests/bench/kernels/exercise.h"

namespace sparsewire::bench {

struct Contender {
  std::string kernel;
  absl::StatusOr<std::shared_ptr<const Plan>> plan;
  double planning_seconds = 0;
  int variant = 0;
};

// A list for each case of an exercise.
using Contenders = std::vector<std::vector<Contender>>;

// What the planner serves once it has tuned for all the cases, after the kernels that failed it.
Contenders PlannersChoices(Backend& backend, Lane& lane, const Exercise& exercise);

// Each of `kernels` that fits the case and takes the matrix, followed by its variants.
Contenders EveryKernel(std::span<const Kernel> kernels, Lane& lane, const Exercise& exercise,
                       const ResidentCsr& a);

}  // namespace sparsewire::bench
