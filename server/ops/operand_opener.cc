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
  return std::ranges::all_of(epilogue.operands(), [this](const std::optional<Operand>* each) {
    return !each->has_value() || HasAtHand(**each);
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
