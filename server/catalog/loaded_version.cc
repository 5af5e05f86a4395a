#include "server/catalog/loaded_version.h"

#include <utility>

#include "core/arrangements.h"
#include "core/error.h"

namespace sparsewire {

LoadedVersion::LoadedVersion(std::string version, Canonical array, std::span<const Kernel> kernels)
    : version_(std::move(version)), array_(std::move(array)), kernels_(kernels) {
  if (array_.csr() != nullptr) Fill(Arrangement::kStacked, *array_.csr());
}

Planner* LoadedVersion::IfArranged(Arrangement arrangement) {
  Slot& slot = slots_[static_cast<size_t>(arrangement)];
  return slot.ready ? &*slot.planner : nullptr;
}

absl::StatusOr<Planner*> LoadedVersion::Arrange(Arrangement arrangement) {
  const std::lock_guard once(arranging_);
  if (Planner* planner = IfArranged(arrangement)) return planner;
  ASSIGN_OR_RETURN(CanonicalCsr matrix, array_.ToCsr());
  if (arrangement != Arrangement::kStacked) {
    const auto arrange = arrangement == Arrangement::kSideBySide ? SideBySide : BlockDiagonal;
    ASSIGN_OR_RETURN(matrix, arrange(matrix, array_.outline()));
  }
  return Fill(arrangement, matrix);
}

std::vector<const Planner*> LoadedVersion::planners() const {
  std::vector<const Planner*> planners;
  for (const Slot& slot : slots_) {
    if (slot.ready) planners.push_back(&*slot.planner);
  }
  return planners;
}

Planner* LoadedVersion::Fill(Arrangement arrangement, const CanonicalCsr& matrix) {
  Slot& slot = slots_[static_cast<size_t>(arrangement)];
  slot.planner.emplace(matrix, kernels_);
  slot.ready = true;
  return &*slot.planner;
}

}  // namespace sparsewire
