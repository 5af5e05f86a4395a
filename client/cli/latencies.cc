#include "client/cli/latencies.h"

#include <algorithm>
#include <cmath>

namespace sparsewire {
namespace {

// Bucket b holds what is at most this to the power of b, in nanoseconds.
constexpr double kBucketGrowth = 1.005;

}  // namespace

void Latencies::Add(absl::Duration latency) {
  const double nanoseconds = std::max(absl::ToDoubleNanoseconds(latency), 1.0);
  ++counts_by_bucket_[static_cast<int>(std::ceil(std::log(nanoseconds) / std::log(kBucketGrowth)))];
  ++count_;
  sum_ += latency;
  max_ = std::max(max_, latency);
}

absl::Duration Latencies::Percentile(double percent) const {
  const double rank = static_cast<double>(count_) * percent / 100;
  int64_t seen = 0;
  for (const auto& [bucket, count] : counts_by_bucket_) {
    seen += count;
    if (static_cast<double>(seen) >= rank) {
      return std::min(absl::Nanoseconds(std::pow(kBucketGrowth, bucket)), max_);
    }
  }
  return max_;
}

}  // namespace sparsewire
