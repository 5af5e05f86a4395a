#include "core/arrangements.h"

#include "core/cast.h"
#include "core/error.h"
#include "core/row_grouping.h"

namespace sparsewire {

absl::StatusOr<CanonicalCsr> BlockDiagonal(const CanonicalCsr& stacked, const Outline& outline) {
  const int64_t columns = outline.items() * outline.columns();
  if (columns > kMaxExtent) {
    return Error(reason::kTooLarge, "the batch is ", TextOf(outline),
                 ", but here its items may have at most ", kMaxExtent, " columns together");
  }
  Array csr = stacked.array();
  csr.shape[1] = columns;
  csr.column_indices = CopyOf(csr.column_indices);
  const std::span<int32_t> indices = csr.column_indices.buffer().As<int32_t>();
  for (int64_t item = 0, entry = 0; item < outline.items(); ++item) {
    const int32_t end = stacked.offsets()[(item + 1) * outline.rows()];
    for (; entry < end; ++entry) indices[entry] += static_cast<int32_t>(item * outline.columns());
  }
  return CanonicalCsr::From(csr);
}

absl::StatusOr<CanonicalCsr> SideBySide(const CanonicalCsr& stacked, const Outline& outline) {
  ASSIGN_OR_RETURN(const CanonicalCsr diagonal, BlockDiagonal(stacked, outline));
  const Elements rows = RowOfEachEntry(diagonal.offsets(), outline.rows());
  return CanonicalCsr::From(CooArray(outline.rows(), diagonal.columns(), rows,
                                     diagonal.array().column_indices, diagonal.values()));
}

}  // namespace sparsewire
