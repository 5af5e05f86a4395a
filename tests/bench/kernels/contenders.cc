#include "tests/bench/kernels/contenders.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"
#include "kernels/planner/planner.h"
#include "tests/bench/kernels/stopwatch.h"

namespace sparsewire::bench {
namespace {

struct Tuning {
  double seconds = 0;  // From when the matrix is on the back end.
  int64_t width = 0;   // At which the kernels were timed, for all the widths of a class.
  std::vector<Contender> failed;
};

Tuning Tune(Planner& planner, Lane& lane, int64_t width) {
  planner.Choose(lane, {width}).IgnoreError();  // Served asks again, and reports it.
  Standing standing;
  const auto seconds = SecondsOnce(lane, [&] { standing = planner.Tune(lane, width); });
  const Ranking ranking = standing.ranking.value_or(Ranking());
  Tuning tuning = {seconds.value_or(0), ranking.width};
  // A server would go on without these kernels, but the figure would not be the one intended.
  for (const Failure& failure : ranking.failures) {
    tuning.failed.push_back({failure.kernel->name, absl::InternalError(failure.message)});
  }
  return tuning;
}

Contender Served(Planner& planner, Lane& lane, int64_t width, const Tuning& tuning) {
  const absl::StatusOr<Choice> choice = planner.Choose(lane, {width});
  if (!choice.ok()) return {"planner", choice.status()};
  return {choice->kernel->name, choice->plan, tuning.seconds, choice->variant, tuning.width};
}

Contender Build(const Kernel& kernel, Lane& lane, const ResidentCsr& a) {
  std::shared_ptr<const Plan> plan;
  const absl::StatusOr<double> seconds = SecondsOnce(lane, [&] { plan = kernel.build(lane, a); });
  if (!seconds.ok()) return {kernel.name, seconds.status()};
  return {kernel.name, plan, *seconds};
}

void AddWithVariants(const Contender& built, int64_t width, std::vector<Contender>& list) {
  if (built.plan.ok() && *built.plan == nullptr) return;
  list.push_back(built);
  if (!built.plan.ok()) return;
  int variant = 0;
  for (std::shared_ptr<const Plan>& plan : (*built.plan)->Variants(width)) {
    list.push_back({built.kernel, std::move(plan), built.planning_seconds, ++variant, width});
  }
}

}  // namespace

Contenders PlannersChoices(std::span<const Kernel> kernels, Lane& lane, const Exercise& exercise) {
  const Planner::Options options = {kernels};
  Planner plain(exercise.a, Op::kNone, options);
  Planner transposed(exercise.a, Op::kTranspose, options, &plain);
  const auto planner_of = [&](const Case& each) -> Planner& {
    return each.op == Op::kNone ? plain : transposed;
  };
  std::vector<Tuning> tunings;
  for (const Case& each : exercise.cases) {
    tunings.push_back(Tune(planner_of(each), lane, each.width()));
  }
  Contenders contenders;
  for (const Case& each : exercise.cases) {
    const Tuning& tuning = tunings[contenders.size()];
    contenders.push_back(tuning.failed);
    contenders.back().push_back(Served(planner_of(each), lane, each.width(), tuning));
  }
  return contenders;
}

Contenders EveryKernel(std::span<const Kernel> kernels, Lane& lane, const Exercise& exercise,
                       const ResidentCsr& a) {
  std::map<Op, ResidentCsr> sides = {{Op::kNone, a}};
  std::map<std::pair<Op, const Kernel*>, Contender> built;
  Contenders contenders;
  for (const Case& each : exercise.cases) {
    std::vector<Contender>& list = contenders.emplace_back();
    if (!sides.contains(each.op)) {
      const ResidentCsr transposed = lane.Transpose(a, /*conjugate=*/false);
      if (const absl::Status status = lane.Wait(); !status.ok()) {
        list.push_back({"transposition", status});
        continue;
      }
      sides[each.op] = transposed;
    }
    for (const Kernel& kernel : kernels) {
      if (!kernel.Fits(each.width())) continue;
      const auto [slot, is_new] = built.try_emplace({each.op, &kernel});
      if (is_new) slot->second = Build(kernel, lane, sides[each.op]);
      AddWithVariants(slot->second, each.width(), list);
    }
  }
  return contenders;
}

int64_t Turns(int64_t bytes, int64_t each) {
  // What is so small that this many stay in a cache takes no longer than its launch.
  constexpr int64_t kMostTurns = 64;
  return std::min(kMostTurns, DivideUp(bytes, each));
}

absl::Status AddCopies(std::span<const Kernel> kernels, Lane& lane, const ResidentCsr& a,
                       int64_t bytes, Contenders& contenders) {
  std::map<std::string, std::vector<PlanHandle>> built;
  for (std::vector<Contender>& list : contenders) {
    for (Contender& each : list) {
      if (!each.plan.ok()) continue;
      const Kernel& kernel = *std::ranges::find(kernels, each.kernel, &Kernel::name);
      const int64_t turns = Turns(bytes, (*each.plan)->bytes());
      std::vector<PlanHandle>& copies = built[each.kernel];
      while (std::ssize(copies) + 1 < turns) copies.push_back(kernel.build(lane, a));
      RETURN_IF_ERROR(lane.Wait());
      for (const PlanHandle& copy : copies) {
        each.copies.push_back(each.variant == 0 ? copy
                                                : copy->Variants(each.width)[each.variant - 1]);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace sparsewire::bench
