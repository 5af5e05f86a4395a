// How an iteration ended. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstdint>

namespace sparsewire {

enum class Stop : uint8_t {
  kConverged,
  kMaxIterations,
  // Rounding keeps the true residual above the tolerance.
  kStagnated,
  // The method would have divided by zero, or a number became infinite or NaN.
  kBreakdown,
};

// Of one right-hand side, or of one set of seeds.
struct Convergence {
  Stop stop = Stop::kConverged;
  int64_t iterations = 0;
  // Of a solve, |b - A x| / |b|, worked out afresh from x. Of PageRank, the L1 change of its last
  // step.
  double residual = 0;
};

}  // namespace sparsewire
