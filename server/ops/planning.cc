#include "server/ops/planning.h"

#include <spdlog/spdlog.h>

#include <memory>
#include <utility>

namespace sparsewire {
namespace {

class PlanningJob : public Job {
 public:
  PlanningJob(MatrixHandle matrix, Use use) : matrix_(std::move(matrix)), use_(use) {}

  Ticket ticket() const override { return {.key = {this}}; }

  absl::Status Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    return matrix_->planner.BuildWanted(lane, use_);
  }

  void Finish(absl::Status status, const Ride& /*ride*/) override {
    if (status.ok()) return;
    spdlog::warn("no plan for version {}, so the default kernel will serve it: {}",
                 matrix_->version, status.ToString());
  }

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
