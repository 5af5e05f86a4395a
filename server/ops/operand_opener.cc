#include "server/ops/operand_opener.h"

#include <algorithm>
#include <set>

#include "core/error.h"

namespace sparsewire {

const LoadedVersion* OperandOpener::FindSingle(const Reference& reference) {
  MatrixHandle& known = opened_[reference.ToString()];
  if (known == nullptr) known = catalog_.Find(reference);
  return known != nullptr && !known->array().outline().batch ? known.get() : nullptr;
}

bool OperandOpener::HasMatrixAtHand(const Reference& reference) {
  const LoadedVersion* matrix = FindSingle(reference);
  return matrix != nullptr && matrix->IsArranged(Arrangement::kStacked);
}

bool OperandOpener::HasAtHand(const Operand& dense) {
  if (const auto* array = std::get_if<Array>(&dense)) return !array->batch;
  return FindSingle(std::get<Reference>(dense)) != nullptr;
}

bool OperandOpener::HasAtHand(const StatedEpilogue<Operand>& epilogue) {
  // Vectors are cast and packed on the host.
  constexpr int64_t kLongestQuickVector = 1 << 16;
  return std::ranges::all_of(epilogue.operands(), [&](const std::optional<Operand>* each) {
    if (!each->has_value()) return true;
    if (!HasAtHand(**each)) return false;
    const auto* array = std::get_if<Array>(&**each);
    const std::vector<int64_t>& shape =
        array != nullptr ? array->shape
                         : FindSingle(std::get<Reference>(**each))->array().outline().shape;
    return each == &epilogue.c ||
           std::ranges::all_of(shape, [](int64_t extent) { return extent <= kLongestQuickVector; });
  });
}

absl::StatusOr<MatrixHandle> OperandOpener::Open(const Reference& reference) {
  MatrixHandle& known = opened_[reference.ToString()];
  if (known == nullptr) {
    std::set<const LoadedVersion*> held = {nullptr};
    int64_t held_bytes = 0;
    for (const auto& [text, version] : opened_) {
      if (held.insert(version.get()).second) held_bytes += version->counted_bytes();
    }
    ASSIGN_OR_RETURN(known, catalog_.Open(reference, held_bytes));
  }
  return known;
}

absl::StatusOr<Dense> OperandOpener::OpenDense(absl::string_view field, const Operand& operand) {
  if (const auto* array = std::get_if<Array>(&operand)) {
    absl::StatusOr<Dense> dense = Dense::From(*array);
    if (!dense.ok()) return Prefixed(absl::StrCat(field, ".array."), dense.status());
    return dense;
  }
  const auto& reference = std::get<Reference>(operand);
  ASSIGN_OR_RETURN(const MatrixHandle version, Open(reference));
  if (const Dense* dense = version->array().dense()) return *dense;
  return Error(reason::kInvalidField, field, " is ", Quoted(reference.ToString()),
               ", which is sparse, but must be dense");
}

absl::StatusOr<StatedEpilogue<Dense>> OperandOpener::Open(const StatedEpilogue<Operand>& epilogue) {
  return Translate<Dense>(epilogue, [this](const char* field, const Operand& operand) {
    return OpenDense(absl::StrCat("epilogue.", field), operand);
  });
}

}  // namespace sparsewire
