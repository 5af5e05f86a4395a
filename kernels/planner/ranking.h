#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/kernel.h"

namespace sparsewire {

struct Timing {
  const Kernel* kernel = nullptr;
  int variant = 0;     // 0 is the plan as it was built, and n the nth of its Variants.
  double seconds = 0;  // Of one product: the least that was seen.
  int64_t bytes = 0;   // Of the plan.
};

// A kernel that could not be built or run, most often for want of memory.
struct Failure {
  const Kernel* kernel = nullptr;
  std::string message;
};

// How the kernels did on one matrix at one width. One that declined the matrix is not listed.
struct Ranking {
  int64_t width = 0;
  std::vector<Timing> timings;  // The fastest first.
  std::vector<Failure> failures;
};

}  // namespace sparsewire
