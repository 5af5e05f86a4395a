#include "server/ops/planning.h"

#include <memory>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

class PlanningJob : public Job {
 public:
  PlanningJob(PlannerHandle planner, Use use) : planner_(std::move(planner)), use_(use) {}

  Ticket ticket() const override { return {.key = {this}}; }

  absl::Status Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    return Prefixed("building a plan: ", planner_->BuildWanted(lane, use_));
  }

  // The scheduler logs a failure, and the planner asks again later.
  void Finish(absl::Status /*status*/, const Ride& /*ride*/) override {}

 private:
  const PlannerHandle planner_;
  const Use use_;
};

}  // namespace

void PlanInBackground(Scheduler& scheduler, const PlannerHandle& planner, Use use) {
  if (planner->ClaimWanted(use)) scheduler.Submit(std::make_unique<PlanningJob>(planner, use));
}

}  // namespace sparsewire
