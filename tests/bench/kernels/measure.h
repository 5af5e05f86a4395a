#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "kernels/backend.h"

namespace sparsewire::bench {

struct Timing {
  std::string kernel;
  double seconds = 0;  // The median, for one product.
  int64_t plan_bytes = 0;
};

// One matrix at one width.
struct Measurement {
  std::string matrix;
  int64_t entries = 0;
  int64_t width = 0;
  int64_t operand_bytes = 0;  // x and y.
  double planning_seconds = 0;
  Timing ours;                    // What the server's planner ends up serving with.
  std::vector<Timing> baselines;  // Each cuSPARSE algorithm that fits, the fastest first.

  std::optional<double> speedup() const {
    if (baselines.empty()) return std::nullopt;
    return baselines.front().seconds / ours.seconds;
  }
};

// Bytes read and written in a second by a large copy within the back end's memory.
absl::StatusOr<double> MeasureBandwidth(Lane& lane);

// Fails if any timed kernel gives a wrong answer.
absl::StatusOr<std::vector<Measurement>> MeasureProducts(const Backend& backend, Lane& lane,
                                                         const std::string& name,
                                                         const CanonicalCsr& a,
                                                         std::span<const int64_t> widths);

}  // namespace sparsewire::bench
