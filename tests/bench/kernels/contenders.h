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
  int64_t width = 0;                                // That of the Variants which `variant` counts.
  std::vector<std::shared_ptr<const Plan>> copies;  // With which the plan takes turns.
};

// A list for each case of an exercise.
using Contenders = std::vector<std::vector<Contender>>;

// What the planner serves once it has tuned for all the cases, after the kernels that failed it.
Contenders PlannersChoices(std::span<const Kernel> kernels, Lane& lane, const Exercise& exercise);

// Each of `kernels` that fits the case and takes the matrix, followed by its variants.
Contenders EveryKernel(std::span<const Kernel> kernels, Lane& lane, const Exercise& exercise,
                       const ResidentCsr& a);

// How many copies of `each` bytes take turns, so that together they have `bytes`.
int64_t Turns(int64_t bytes, int64_t each);

// Builds each contender again on other memory, until it and its copies take `bytes`, so that no
// cache holds a plan from one turn to the next. They are plans of `kernels` for `a`.
absl::Status AddCopies(std::span<const Kernel> kernels, Lane& lane, const ResidentCsr& a,
                       int64_t bytes, Contenders& contenders);

}  // namespace sparsewire::bench
