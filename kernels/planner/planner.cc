#include "kernels/planner/planner.h"

#include <utility>

#include "core/error.h"

namespace sparsewire {

Planner::Planner(CanonicalCsr matrix, std::span<const Kernel> kernels)
    : matrix_(std::move(matrix)), kernels_(kernels) {
  for (Side& each : sides_) each.slots.resize(kernels.size());
}

absl::StatusOr<Planner::Choice> Planner::Choose(Lane& lane, Use use) {
  size_t kernel = 0;
  {
    const std::lock_guard lock(mutex_);
    kernel = ServingKernel(use);
  }
  return Build(lane, use.op, kernel);
}

bool Planner::ClaimWanted(Use use) {
  const std::lock_guard lock(mutex_);
  Slot& slot = side(use.op).slots[WantedKernel(use.width)];
  if (slot.plan || slot.claims_to_refuse-- > 0) return false;
  slot.claims_to_refuse = kSaturated;
  return true;
}

absl::Status Planner::BuildWanted(Lane& lane, Use use) {
  const size_t wanted = WantedKernel(use.width);
  absl::Status status = Build(lane, use.op, wanted).status();
  const std::lock_guard lock(mutex_);
  side(use.op).slots[wanted].claims_to_refuse = kClaimsBetweenTries;
  return status;
}

std::vector<Planner::Choice> Planner::serving() const {
  const std::lock_guard lock(mutex_);
  std::vector<Choice> choices;
  for (Op op : {Op::kNone, Op::kTranspose, Op::kAdjoint}) {
    for (size_t i = 0; i < kernels_.size(); ++i) {
      if (const auto& plan = side(op).slots[i].plan) choices.push_back({op, &kernels_[i], plan});
    }
  }
  return choices;
}

int64_t Planner::resident_bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t bytes = 0;
  for (const Side& each : sides_) {
    if (each.csr) bytes += each.csr->bytes();
    for (size_t i = 0; i < kernels_.size(); ++i) {
      if (each.slots[i].plan && !kernels_[i].instant) bytes += each.slots[i].plan->bytes();
    }
  }
  return bytes;
}

size_t Planner::WantedKernel(int64_t width) const {
  size_t i = 0;
  while (!kernels_[i].Fits(width)) ++i;
  return i;
}

size_t Planner::ServingKernel(Use use) const {
  size_t i = 0;
  while (!kernels_[i].Fits(use.width) || !(kernels_[i].instant || side(use.op).slots[i].plan)) ++i;
  return i;
}

absl::StatusOr<Planner::Choice> Planner::Build(Lane& lane, Op op, size_t kernel) {
  Slot& slot = side(op).slots[kernel];
  {
    const std::lock_guard lock(mutex_);
    if (slot.plan) return Choice{op, &kernels_[kernel], slot.plan};
  }
  ASSIGN_OR_RETURN(const ResidentCsr csr, Resident(lane, op));
  std::shared_ptr<const Plan> plan = kernels_[kernel].build(lane, csr);
  RETURN_IF_ERROR(lane.Wait());
  const std::lock_guard lock(mutex_);
  if (!slot.plan) slot.plan = std::move(plan);  // Two lanes may both build an instant plan.
  Choice choice = {op, &kernels_[kernel], slot.plan};
  DropSuperseded(op);
  return choice;
}

void Planner::DropSuperseded(Op op) {
  for (size_t i = 0; i < kernels_.size(); ++i) {
    const Kernel& kernel = kernels_[i];
    if (ServingKernel({op, kernel.min_width}) != i && ServingKernel({op, kernel.max_width}) != i) {
      side(op).slots[i].plan = nullptr;
    }
  }
}

absl::StatusOr<ResidentCsr> Planner::Resident(Lane& lane, Op op) {
  if (auto csr = IfResident(op)) return *csr;
  std::optional<ResidentCsr> plain;
  if (op != Op::kNone) {
    ASSIGN_OR_RETURN(plain, Resident(lane, Op::kNone));
  }
  const std::lock_guard once(moving_);
  if (auto csr = IfResident(op)) return *csr;
  ResidentCsr csr = plain ? lane.Transpose(*plain, op == Op::kAdjoint) : lane.Upload(matrix_);
  RETURN_IF_ERROR(lane.Wait());
  const std::lock_guard lock(mutex_);
  side(op).csr = csr;
  return csr;
}

std::optional<ResidentCsr> Planner::IfResident(Op op) const {
  const std::lock_guard lock(mutex_);
  return side(op).csr;
}

}  // namespace sparsewire
