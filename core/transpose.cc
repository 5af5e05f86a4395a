#include "core/transpose.h"

#include "core/error.h"

namespace sparsewire {

absl::StatusOr<Canonical> Transposed(const Canonical& matrix) {
  if (matrix.outline().batch) return Error(reason::kInvalidShape, "a batch cannot be transposed");
  const AxisLabels labels = matrix.labels().Transposed();
  if (matrix.csr() != nullptr) return Canonical(matrix.csr()->Transposed()).With(labels);
  Array dense = matrix.parts();
  if (matrix.two_four() != nullptr) {
    ASSIGN_OR_RETURN(dense, Expand(dense));
  }
  dense.strides = {1, dense.columns()};
  dense.shape = {dense.columns(), dense.rows()};
  ASSIGN_OR_RETURN(const Canonical transposed, Canonical::From(dense));
  return transposed.With(labels);
}

}  // namespace sparsewire
