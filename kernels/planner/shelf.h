#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "kernels/lane.h"
#include "kernels/planner/residency.h"
#include "kernels/planner/selection.h"

namespace sparsewire {

using PlanHandle = std::shared_ptr<const Plan>;

// What a back end keeps of op(A): its CSR, and at most one plan for each kernel. It makes what is
// missing, at the cost of older shelves if memory is short, and may itself be emptied at any time.
// Calls that take a lane leave it idle. Thread-safe.
class Shelf {
 public:
  // `plain` is null, or the shelf of A itself, whose CSR spares a transposition the upload.
  Shelf(CanonicalCsr a, Op op, const Shelf* plain, std::span<const Kernel> kernels,
        Residency& residency);
  ~Shelf() { residency_.Remove(*this); }

  // Of op(A).
  int64_t rows() const { return a_.shape().After(op_).rows; }
  int64_t columns() const { return a_.shape().After(op_).columns; }
  int64_t entries() const { return a_.entries(); }
  DType dtype() const { return a_.dtype(); }
  int64_t csr_bytes() const { return a_.bytes() + (rows() - a_.rows()) * SizeOf(DType::kI32); }

  Residency& residency() const { return residency_; }
  std::span<const Kernel> kernels() const { return kernels_; }
  PieceSet PieceOf(const Kernel& kernel) const { return PlanPiece(&kernel - kernels_.data()); }

  // Null unless the kernel's plan is kept, and has that variant. See Timing.
  PlanHandle Find(const Kernel& kernel, int variant = 0, int64_t width = 0) const;

  // Moved to the back end if need be.
  absl::StatusOr<ResidentCsr> Csr(Lane& lane);

  // A new plan, which is not kept. Null if the kernel declines.
  absl::StatusOr<PlanHandle> Build(Lane& lane, const Kernel& kernel);

  // The plan that is kept, built if need be. Null if the kernel declines.
  absl::StatusOr<PlanHandle> Fetch(Lane& lane, const Kernel& kernel);

  // Keeps a plan of a kernel that is not instant, unless there is one.
  void Keep(const Kernel& kernel, PlanHandle plan);

  // The plans of instant kernels go with the CSR.
  void KeepOnly(PieceSet pieces);

  PieceSet held() const;
  int64_t bytes() const;

  void Touch() { last_use_ = residency_.Now(); }
  int64_t last_use() const { return last_use_; }

 private:
  struct Slot {
    PlanHandle plan;
    std::map<int64_t, std::vector<PlanHandle>> variants;  // By width.
  };

  std::optional<ResidentCsr> CsrIfKept() const;
  absl::StatusOr<PlanHandle> BuildFrom(Lane& lane, const Kernel& kernel, const ResidentCsr& csr);

  // Repeats `attempt` for as long as it runs out of memory and room can be made. Nothing is evicted
  // for a matrix that could never fit.
  absl::Status WithRoom(Lane& lane, absl::FunctionRef<absl::Status()> attempt);

  Slot& SlotOf(const Kernel& kernel) const { return slots_[&kernel - kernels_.data()]; }

  const CanonicalCsr a_;
  const Op op_;
  const Shelf* const plain_;
  const std::span<const Kernel> kernels_;
  Residency& residency_;
  std::atomic<int64_t> last_use_;

  // Held while a piece is made, so that it is made once.
  std::mutex making_csr_;
  std::vector<std::mutex> making_plan_;

  mutable std::mutex mutex_;
  std::optional<ResidentCsr> csr_;
  mutable std::vector<Slot> slots_;
};

}  // namespace sparsewire
