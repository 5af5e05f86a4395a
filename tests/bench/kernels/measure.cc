#include "tests/bench/kernels/measure.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "core/error.h"
#include "core/product_check.h"
#include "kernels/planner/planner.h"
#include "tests/bench/kernels/suite.h"

namespace sparsewire::bench {
namespace {

// A sample is a train of launches this long, so that the one wait at its end hardly counts.
constexpr double kSecondsPerSample = 0.005;
constexpr size_t kSamples = 9;

absl::StatusOr<double> SecondsEach(Lane& lane, int64_t repeats, absl::FunctionRef<void()> enqueue) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < repeats; ++i) enqueue();
  RETURN_IF_ERROR(lane.Wait());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / static_cast<double>(repeats);
}

absl::StatusOr<double> MedianSeconds(Lane& lane, absl::FunctionRef<void()> enqueue) {
  RETURN_IF_ERROR(SecondsEach(lane, 1, enqueue).status());  // Loads modules and preprocesses.
  ASSIGN_OR_RETURN(const double estimate, SecondsEach(lane, 2, enqueue));
  const auto repeats = static_cast<int64_t>(2 + kSecondsPerSample / estimate);
  std::array<double, kSamples> samples = {};
  for (double& sample : samples) {
    ASSIGN_OR_RETURN(sample, SecondsEach(lane, repeats, enqueue));
  }
  std::ranges::sort(samples);
  return samples[kSamples / 2];
}

// Random operands for one matrix and width, on which plans are timed and checked.
class Trial {
 public:
  Trial(Lane& lane, const CanonicalCsr& a, int64_t width)
      : lane_(lane),
        x_(lane.Allocate(a.dtype(), OperandLayout(a.dtype(), a.columns(), width))),
        y_(lane.Allocate(a.dtype(), OperandLayout(a.dtype(), a.rows(), width))),
        host_x_(RandomValues(a.dtype(), x_.view.layout.reach(), 2)),
        host_y_(Buffer::Allocate(y_.memory.size())),
        check_(a, {host_x_.data(), a.dtype(), x_.view.layout}) {
    lane.Copy(host_x_.data(), x_.memory.data(), host_x_.bytes());
  }

  int64_t operand_bytes() const { return x_.memory.size() + y_.memory.size(); }

  absl::StatusOr<Timing> Time(const Kernel& kernel, const Plan& plan) {
    std::memset(host_y_.data(), 0xff, host_y_.size());  // NaN, in place of the last answer.
    lane_.Copy(host_y_.data(), y_.memory.data(), host_y_.size());
    ASSIGN_OR_RETURN(const double seconds,
                     MedianSeconds(lane_, [&] { lane_.Product(plan, x_.view, {}, y_.view); }));
    lane_.Copy(y_.memory.data(), host_y_.data(), host_y_.size());
    RETURN_IF_ERROR(lane_.Wait());
    RETURN_IF_ERROR(Prefixed(absl::StrCat(kernel.name, ": "),
                             check_.Verify({host_y_.data(), y_.view.dtype, y_.view.layout})));
    return Timing{kernel.name, seconds, plan.bytes()};
  }

 private:
  Lane& lane_;
  const WorkspaceMatrix x_;
  const WorkspaceMatrix y_;
  const Elements host_x_;
  const Buffer host_y_;
  const ProductCheck check_;
};

absl::StatusOr<std::vector<Timing>> TimeBaselines(const Backend& backend, Lane& lane, Trial& trial,
                                                  const ResidentCsr& a, int64_t width) {
  std::vector<Timing> timings;
  for (const Kernel& kernel : backend.baselines()) {
    if (!kernel.Fits(width)) continue;
    ASSIGN_OR_RETURN(timings.emplace_back(), trial.Time(kernel, *kernel.build(lane, a)));
  }
  std::ranges::sort(timings, {}, &Timing::seconds);
  return timings;
}

}  // namespace

absl::StatusOr<double> MeasureBandwidth(Lane& lane) {
  constexpr int64_t kBytes = 512 * kMiB;
  const Elements noise = RandomValues(DType::kF64, kBytes / SizeOf(DType::kF64), 3);
  const Buffer from = lane.Allocate(kBytes);
  const Buffer to = lane.Allocate(kBytes);
  lane.Copy(noise.data(), from.data(), kBytes);
  ASSIGN_OR_RETURN(const double seconds,
                   MedianSeconds(lane, [&] { lane.Copy(from.data(), to.data(), kBytes); }));
  return 2 * kBytes / seconds;
}

absl::StatusOr<std::vector<Measurement>> MeasureProducts(const Backend& backend, Lane& lane,
                                                         const std::string& name,
                                                         const CanonicalCsr& a,
                                                         std::span<const int64_t> widths) {
  const ResidentCsr resident = lane.Upload(a);
  Planner planner(a, backend.kernels());
  double planning_seconds = 0;
  std::vector<Measurement> measurements;
  for (const int64_t width : widths) {
    const Use use = {.width = width};
    RETURN_IF_ERROR(planner.Choose(lane, use).status());
    if (planner.ClaimWanted(use)) {
      ASSIGN_OR_RETURN(planning_seconds,
                       SecondsEach(lane, 1, [&] { lane.Fail(planner.BuildWanted(lane, use)); }));
    }
    ASSIGN_OR_RETURN(const Planner::Choice choice, planner.Choose(lane, use));
    Trial trial(lane, a, width);
    Measurement measurement = {name, a.entries(), width, trial.operand_bytes(), planning_seconds};
    ASSIGN_OR_RETURN(measurement.ours, trial.Time(*choice.kernel, *choice.plan));
    ASSIGN_OR_RETURN(measurement.baselines, TimeBaselines(backend, lane, trial, resident, width));
    measurements.push_back(std::move(measurement));
  }
  return measurements;
}

}  // namespace sparsewire::bench
