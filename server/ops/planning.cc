#include "server/ops/planning.h"

#include <memory>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

class PlanningJob : public Job {
 public:
  PlanningJob(MatrixHandle matrix, Use use) : matrix_(std::move(matrix)), use_(use) {}

  Ticket ticket() const override { return {.key = {this}}; }

  absl::Status Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    return Prefixed(absl::StrCat("planning ", matrix_->version, ": "),
                    matrix_->planner.BuildWanted(lane, use_));
  }

  // The scheduler logs a failure, and the planner asks again later.
  void Finish(absl::Status /*status*/, const Ride& /*ride*/) override {}

 private:
  const MatrixHandle matrix_;
  const Use use_;
};

}  // namespace

void PlanInBackground(Scheduler& scheduler, const MatrixHandle& matrix, Use use) {
  if (matrix->planner.ClaimWanted(use))
    scheduler.Submit(std::make_unique<PlanningJob>(matrix, use));
}

}  // namespace sparsewire
