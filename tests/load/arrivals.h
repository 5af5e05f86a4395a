#pragma once

#include <cmath>
#include <cstdint>

#include "absl/time/time.h"
#include "tests/bench/kernels/random.h"

namespace sparsewire::load {

// A Poisson process: when independent callers arrive, at a mean rate that no answer slows.
class Arrivals {
 public:
  Arrivals(double per_second, uint64_t seed) : per_second_(per_second), random_(seed) {}

  // Counted from the start.
  absl::Duration Next() {
    const double uniform = std::ldexp(static_cast<double>(random_() >> 11), -53);
    seconds_ -= std::log1p(-uniform) / per_second_;
    return absl::Seconds(seconds_);
  }

 private:
  double per_second_;
  bench::Random random_;
  double seconds_ = 0;
};

}  // namespace sparsewire::load
