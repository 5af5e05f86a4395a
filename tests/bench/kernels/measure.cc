#include "tests/bench/kernels/measure.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/error.h"
#include "tests/bench/kernels/contenders.h"

namespace sparsewire::bench {
namespace {

// A kernel that takes this many times as long as the best so far is not worth timing well.
constexpr double kHopelessFactor = 3;

// The operands of one case on the back end, on which products are timed and checked.
class Trial {
 public:
  // `noise` is the back end's copy of the exercise's.
  Trial(const Rig& rig, const ResidentCsr& a, const Case& what, const Buffer& noise)
      : rig_(rig),
        a_(a),
        case_(what),
        x_(Operand(a.dtype, what.x.rows())),
        y_(Operand(what.check.result(), (what.op == Op::kNone ? a.rows : a.columns) /
                                            what.check.epilogue().rows_per_result())) {
    rig.lane.Map({noise.data(), a.dtype, what.x.layout}, {}, x_.view);
  }

  // The bytes of the elements, without padding. No more rows of x are read than there are entries.
  int64_t operand_bytes() const {
    return std::min(x_.view.rows(), a_.entries) * case_.width() * SizeOf(x_.view.dtype) +
           y_.view.layout.size() * SizeOf(y_.view.dtype);
  }

  std::vector<Timing> TimeBaselines() const {
    std::vector<Timing> timings;
    for (const Baseline& baseline : rig_.baselines) {
      Product product;
      const absl::StatusOr<double> preparing = SecondsOnce(rig_.lane, [&] {
        product = baseline.prepare({rig_.lane, a_, case_.op, x_.view, y_.view});
      });
      if (preparing.ok() && !product) continue;
      Record({.kernel = baseline.name, .planning_seconds = preparing.value_or(0)},
             preparing.ok() ? Time(product, 1, timings) : preparing, timings);
    }
    return timings;
  }

  std::vector<Timing> TimeOurs(std::span<const Contender> contenders) const {
    std::vector<Timing> timings;
    for (const auto& [kernel, built, planning_seconds, variant, width, copies] : contenders) {
      Timing timing = {.kernel = kernel, .variant = variant, .planning_seconds = planning_seconds};
      if (!built.ok()) {
        Record(timing, built.status(), timings);
        continue;
      }
      std::vector<std::shared_ptr<const Plan>> plans = copies;
      plans.push_back(*built);
      timing.plan_bytes = plans.back()->bytes();
      const auto round = [&] {
        for (const auto& plan : plans) {
          rig_.lane.Product(*plan, x_.view, case_.check.epilogue(), y_.view);
        }
      };
      Record(timing, Time(round, static_cast<double>(plans.size()), timings), timings);
    }
    return timings;
  }

 private:
  WorkspaceMatrix Operand(DType dtype, int64_t rows) const {
    return rig_.lane.Allocate(dtype, OperandLayout(dtype, rows, case_.width()));
  }

  // For one of the `count` products that `enqueue` makes.
  absl::StatusOr<double> Time(const Product& enqueue, double count,
                              std::span<const Timing> rivals) const {
    const Timing* best = Fastest(rivals);
    const double hopeless =
        best == nullptr ? std::numeric_limits<double>::infinity() : kHopelessFactor * best->seconds;
    case_.check.Poison(rig_.lane, y_.view);
    ASSIGN_OR_RETURN(const double seconds,
                     MedianSeconds(rig_.lane, rig_.effort, enqueue, hopeless * count));
    RETURN_IF_ERROR(case_.check.Verify(rig_.lane, y_.view));
    return seconds / count;
  }

  static void Record(Timing timing, const absl::StatusOr<double>& seconds,
                     std::vector<Timing>& timings) {
    timing.seconds = seconds.value_or(0);
    timing.failure = std::string(seconds.status().message());
    timings.push_back(std::move(timing));
  }

  const Rig& rig_;
  const ResidentCsr& a_;
  const Case& case_;
  const WorkspaceMatrix x_;
  const WorkspaceMatrix y_;
};

}  // namespace

absl::Status Measure(const Rig& rig, const Exercise& exercise,
                     absl::FunctionRef<void(Measurement)> take) {
  const ResidentCsr a = rig.lane.Upload(exercise.a);
  const Buffer noise = rig.lane.Allocate(exercise.noise.bytes());
  rig.lane.Copy(exercise.noise.data(), noise.data(), noise.size());
  RETURN_IF_ERROR(rig.lane.Wait());

  const std::span<const Kernel> kernels = rig.kernels ? *rig.kernels : rig.entrants;
  Contenders contenders = rig.kernels ? EveryKernel(kernels, rig.lane, exercise, a)
                                      : PlannersChoices(kernels, rig.lane, exercise);
  if (rig.rotated_bytes > 0) {
    RETURN_IF_ERROR(AddCopies(kernels, rig.lane, a, rig.rotated_bytes, contenders));
  }
  for (size_t i = 0; i < exercise.cases.size(); ++i) {
    const Case& each = exercise.cases[i];
    const Trial trial(rig, a, each, noise);
    const absl::Status ready = rig.lane.Wait();
    Measurement measurement = {.work = each.work,
                               .width = each.width(),
                               .entries = a.entries,
                               .operand_bytes = trial.operand_bytes(),
                               .bandwidth = rig.bandwidth};
    if (ready.ok()) {
      measurement.baselines = trial.TimeBaselines();
      measurement.ours = trial.TimeOurs(contenders[i]);
    } else {
      measurement.ours = {{.kernel = "operands", .failure = std::string(ready.message())}};
    }
    take(std::move(measurement));
    RETURN_IF_ERROR(rig.lane.Wait());  // A fault that spoils the device outlasts its report.
  }
  return absl::OkStatus();
}

}  // namespace sparsewire::bench
