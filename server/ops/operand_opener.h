#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/dense.h"
#include "core/stated_epilogue.h"
#include "server/ops/operands.h"

namespace sparsewire {

// Opens the operands of one call, and holds their versions. A name that the call uses twice means
// one version.
class OperandOpener {
 public:
  explicit OperandOpener(Catalog& catalog) : catalog_(catalog) {}

  // These never block. They tell whether the operand can be used with no wait for the store and no
  // rearranging.
  bool HasMatrixAtHand(const Reference& reference);
  bool HasAtHand(const Operand& dense);
  bool HasAtHand(const StatedEpilogue<Operand>& epilogue);

  absl::StatusOr<MatrixHandle> Open(const Reference& reference);

  // Errors call the operand `field`.
  absl::StatusOr<Dense> OpenDense(absl::string_view field, const Operand& operand);
  absl::StatusOr<StatedEpilogue<Dense>> Open(const StatedEpilogue<Operand>& epilogue);

 private:
  // Null if it is not in memory, or is a batch.
  const LoadedVersion* FindSingle(const Reference& reference);

  Catalog& catalog_;
  std::map<std::string, MatrixHandle> opened_;  // Null where only the store can tell.
};

}  // namespace sparsewire
