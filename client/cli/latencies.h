#pragma once

#include <cstdint>
#include <map>

#include "absl/time/time.h"

namespace sparsewire {

// The distribution of many durations, in memory that does not grow with their number.
class Latencies {
 public:
  void Add(absl::Duration latency);

  int64_t count() const { return count_; }

  // Each of these is zero while there are no latencies.
  absl::Duration mean() const { return count_ == 0 ? absl::ZeroDuration() : sum_ / count_; }
  absl::Duration max() const { return max_; }
  // What `percent` of the latencies do not exceed. It errs upwards, by less than 0.5%.
  absl::Duration Percentile(double percent) const;

 private:
  std::map<int, int64_t> counts_by_bucket_;
  int64_t count_ = 0;
  absl::Duration sum_;
  absl::Duration max_;
};

}  // namespace sparsewire
