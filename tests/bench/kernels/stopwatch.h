#pragma once

#include <cstdint>
#include <limits>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/lane.h"

namespace sparsewire::bench {

// A sample is a train of launches, long enough that the one wait at its end hardly counts.
struct Effort {
  int samples = 5;
  double seconds_per_sample = 0.002;
  double rest_seconds = 0;  // Before each timing, so that all start with the same reserve of power.
};

// How long `enqueue` and the wait for its work take.
absl::StatusOr<double> SecondsOnce(Lane& lane, absl::FunctionRef<void()> enqueue);

// The median for one call, after one to warm up. If the first two calls each take longer than
// `hopeless`, one sample is enough.
absl::StatusOr<double> MedianSeconds(Lane& lane, Effort effort, absl::FunctionRef<void()> enqueue,
                                     double hopeless = std::numeric_limits<double>::infinity());

// Bytes read and written in a second by a large copy within the back end's memory.
absl::StatusOr<double> MeasureBandwidth(Lane& lane, int64_t bytes);

}  // namespace sparsewire::bench
