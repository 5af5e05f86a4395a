#include "tests/bench/kernels/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

#include "core/error.h"
#include "tests/bench/kernels/random.h"

namespace sparsewire::bench {

absl::StatusOr<double> SecondsOnce(Lane& lane, absl::FunctionRef<void()> enqueue) {
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  RETURN_IF_ERROR(lane.Wait());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

absl::StatusOr<double> MedianSeconds(Lane& lane, Effort effort, absl::FunctionRef<void()> enqueue,
                                     double hopeless) {
  ASSIGN_OR_RETURN(const double cold, SecondsOnce(lane, enqueue));
  ASSIGN_OR_RETURN(const double single, SecondsOnce(lane, enqueue));
  const int64_t repeats = std::llround(std::ceil(effort.seconds_per_sample / single));
  const auto train = [&] {
    for (int64_t i = 0; i < repeats; ++i) enqueue();
  };
  std::this_thread::sleep_for(std::chrono::duration<double>(effort.rest_seconds));
  std::vector<double> samples;
  if (repeats == 1) samples.push_back(single);
  const int wanted = std::min(cold, single) > hopeless ? 1 : effort.samples;
  while (std::ssize(samples) < wanted) {
    ASSIGN_OR_RETURN(const double seconds, SecondsOnce(lane, train));
    samples.push_back(seconds / static_cast<double>(repeats));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

absl::StatusOr<double> MeasureBandwidth(Lane& lane, int64_t bytes) {
  const Elements noise = RandomValues(DType::kF64, bytes / SizeOf(DType::kF64), /*seed=*/3);
  const Buffer from = lane.Allocate(noise.bytes());
  const Buffer to = lane.Allocate(noise.bytes());
  lane.Copy(noise.data(), from.data(), from.size());
  ASSIGN_OR_RETURN(const double seconds,
                   MedianSeconds(lane, {}, [&] { lane.Copy(from.data(), to.data(), to.size()); }));
  return 2 * static_cast<double>(noise.bytes()) / seconds;
}

}  // namespace sparsewire::bench
