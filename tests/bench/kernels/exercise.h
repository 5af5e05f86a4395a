// All that the host must work out before a matrix is timed, which it can do beside another's
// timing.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/bench/kernels/pattern.h"
#include "tests/bench/kernels/spot_check.h"
#include "tests/bench/kernels/work.h"

namespace sparsewire::bench {

// One work at one width.
struct Case {
  std::string work;
  Op op = Op::kNone;
  // A view on the exercise's noise whose columns overlap, so that it takes little more host memory
  // than one column would.
  View x;
  SpotCheck check;

  int64_t width() const { return x.columns(); }
};

// A matrix with one kind of values, and the cases that share it.
struct Exercise {
  CanonicalCsr a;
  Elements noise;
  std::vector<Case> cases;
};

absl::StatusOr<std::vector<Exercise>> MakeExercises(const Pattern& pattern,
                                                    std::span<const Work> works);

}  // namespace sparsewire::bench
