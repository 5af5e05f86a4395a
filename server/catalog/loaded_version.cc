#include "server/catalog/loaded_version.h"

#include <utility>

#include "core/arrangements.h"
#include "core/error.h"

namespace sparsewire {

LoadedVersion::LoadedVersion(std::string version, Canonical array, Planner::Options planning)
    : version_(std::move(version)), array_(std::move(array)), planning_(std::move(planning)) {
  if (array_.dense() == nullptr) Fill(Arrangement::kStacked, *array_.ToCsr());
}

absl::Status LoadedVersion::Arrange(Arrangement arrangement) {
  const std::lock_guard once(arranging_);
  if (IsArranged(arrangement)) return absl::OkStatus();
  ASSIGN_OR_RETURN(CanonicalCsr matrix, array_.ToCsr());
  if (arrangement != Arrangement::kStacked) {
    const auto arrange = arrangement == Arrangement::kSideBySide ? SideBySide : BlockDiagonal;
    ASSIGN_OR_RETURN(matrix, arrange(matrix, array_.outline()));
  }
  Fill(arrangement, matrix);
  return absl::OkStatus();
}

void LoadedVersion::Fill(Arrangement arrangement, const CanonicalCsr& matrix) {
  Slot& slot = slots_[Index(arrangement)];
  const Planner& plain = slot.planners[Index(Op::kNone)].emplace(matrix, Op::kNone, planning_);
  for (const Op op : {Op::kTranspose, Op::kAdjoint}) {
    slot.planners[Index(op)].emplace(matrix, op, planning_, &plain);
  }
  slot.ready = true;
}

}  // namespace sparsewire
