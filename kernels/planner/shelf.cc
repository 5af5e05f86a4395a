#include "kernels/planner/shelf.h"

#include "core/error.h"
#include "kernels/faults.h"

namespace sparsewire {

Shelf::Shelf(CanonicalCsr a, Op op, const Shelf* plain, std::span<const Kernel> kernels,
             Residency& residency)
    : a_(std::move(a)),
      op_(op),
      plain_(plain),
      kernels_(kernels),
      residency_(residency),
      last_use_(residency.Now()),
      making_plan_(kernels.size()),
      slots_(kernels.size()) {
  residency_.Add(*this);
}

PlanHandle Shelf::Find(const Kernel& kernel, int variant, int64_t width) const {
  const std::lock_guard lock(mutex_);
  Slot& slot = SlotOf(kernel);
  if (slot.plan == nullptr || variant == 0) return slot.plan;
  const auto [known, is_new] = slot.variants.try_emplace(width);
  if (is_new) known->second = slot.plan->Variants(width);
  return variant <= std::ssize(known->second) ? known->second[variant - 1] : nullptr;
}

absl::StatusOr<PlanHandle> Shelf::Build(Lane& lane, const Kernel& kernel) {
  ASSIGN_OR_RETURN(const ResidentCsr csr, Csr(lane));
  return BuildFrom(lane, kernel, csr);
}

absl::StatusOr<PlanHandle> Shelf::Fetch(Lane& lane, const Kernel& kernel) {
  const std::lock_guard once(making_plan_[&kernel - kernels_.data()]);
  if (PlanHandle plan = Find(kernel)) return plan;
  ASSIGN_OR_RETURN(const ResidentCsr csr, Csr(lane));
  ASSIGN_OR_RETURN(PlanHandle plan, BuildFrom(lane, kernel, csr));
  const std::lock_guard lock(mutex_);
  // If the CSR has been let go meanwhile, an instant plan would hold it unaccounted.
  if (!kernel.instant || (csr_ && csr_->offsets.data() == csr.offsets.data())) {
    SlotOf(kernel) = {.plan = plan};
  }
  return plan;
}

void Shelf::Keep(const Kernel& kernel, PlanHandle plan) {
  const std::lock_guard lock(mutex_);
  if (Slot& slot = SlotOf(kernel); slot.plan == nullptr) slot.plan = std::move(plan);
}

void Shelf::KeepOnly(PieceSet pieces) {
  const std::lock_guard lock(mutex_);
  if ((pieces & kCsrPiece) == 0) csr_.reset();
  for (const Kernel& kernel : kernels_) {
    if ((pieces & PieceOf(kernel)) == 0 || (kernel.instant && !csr_)) SlotOf(kernel) = {};
  }
}

PieceSet Shelf::held() const {
  const std::lock_guard lock(mutex_);
  PieceSet pieces = csr_ ? kCsrPiece : 0;
  for (const Kernel& kernel : kernels_) {
    if (SlotOf(kernel).plan != nullptr) pieces |= PieceOf(kernel);
  }
  return pieces;
}

int64_t Shelf::bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t bytes = csr_ ? csr_bytes() : 0;
  for (const Kernel& kernel : kernels_) {
    if (const PlanHandle& plan = SlotOf(kernel).plan; plan && !kernel.instant) {
      bytes += plan->bytes();
    }
  }
  return bytes;
}

absl::StatusOr<ResidentCsr> Shelf::Csr(Lane& lane) {
  const std::lock_guard once(making_csr_);
  if (std::optional<ResidentCsr> kept = CsrIfKept()) return *std::move(kept);
  ResidentCsr csr;
  RETURN_IF_ERROR(WithRoom(lane, [&] {
    std::optional<ResidentCsr> plain = plain_ != nullptr ? plain_->CsrIfKept() : std::nullopt;
    ResidentCsr made;
    RETURN_IF_ERROR(Attempt(lane, [&] {
      if (!plain) plain = lane.Upload(a_);
      made = op_ == Op::kNone || !lane.ok() ? *plain : lane.Transpose(*plain, op_ == Op::kAdjoint);
      return lane.Wait();
    }));
    csr = made;
    return absl::OkStatus();
  }));
  const std::lock_guard lock(mutex_);
  csr_ = csr;
  return csr;
}

std::optional<ResidentCsr> Shelf::CsrIfKept() const {
  const std::lock_guard lock(mutex_);
  return csr_;
}

absl::StatusOr<PlanHandle> Shelf::BuildFrom(Lane& lane, const Kernel& kernel,
                                            const ResidentCsr& csr) {
  PlanHandle plan;
  RETURN_IF_ERROR(WithRoom(lane, [&] {
    PlanHandle built = kernel.build(lane, csr);
    RETURN_IF_ERROR(lane.Wait());
    plan = std::move(built);
    return absl::OkStatus();
  }));
  return plan;
}

absl::Status Shelf::WithRoom(Lane& lane, absl::FunctionRef<absl::Status()> attempt) {
  // Nobody knows how much is missing. Asking for twice as much each time bounds both the attempts
  // and what is evicted in vain.
  for (int64_t room = DivideUp(csr_bytes(), 8);; room = SaturatingProduct(room, 2)) {
    absl::Status status = Attempt(lane, attempt);
    if (!absl::IsResourceExhausted(status)) return status;
    // A transpose is made from A itself.
    const int64_t least = csr_bytes() + (op_ == Op::kNone ? 0 : a_.bytes());
    if (const std::optional<Shortage> shortage = Shortage::Of(status)) {
      if (shortage->of_workspace) return status;
      if (least > shortage->limit) return NeverFits(least, shortage->limit);
    }
    if (!residency_.MakeRoom(last_use_, room, this)) return status;
  }
}

}  // namespace sparsewire
