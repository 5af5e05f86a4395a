#include "core/canonical_csr.h"

#include "core/cast.h"
#include "core/dense.h"
#include "core/error.h"
#include "core/flatten.h"
#include "core/row_grouping.h"
#include "core/sizes.h"
#include "core/two_four.h"

namespace sparsewire {
namespace {

constexpr std::array kCsrParts = {&Array::offsets, &Array::column_indices, &Array::values};

absl::StatusOr<Array> FromCsr(Array csr, const Array& callers) {
  const bool sorted = RowsAreSorted(csr);
  for (Elements Array::*part : kCsrParts) {
    const bool shared = (csr.*part).data() == (callers.*part).data();
    if (shared && (!sorted || (csr.*part).borrowed())) csr.*part = CopyOf(csr.*part);
  }
  if (!sorted) RETURN_IF_ERROR(SortAndSumRows(csr));
  return csr;
}

absl::StatusOr<Array> FromSparse(const Array& outlined, const Recoder& recoder) {
  ASSIGN_OR_RETURN(Array flat, Flatten(outlined));
  if (flat.values.size() < outlined.values.size()) {
    // Or the entries would keep their padding alive.
    for (Elements* part : {&flat.values, &flat.row_indices, &flat.column_indices})
      *part = CopyOf(*part);
  }
  for (Elements* indices : {&flat.offsets, &flat.row_indices, &flat.column_indices}) {
    ASSIGN_OR_RETURN(*indices, CastElements(*indices, DType::kI32));
  }
  if (flat.format == Format::kCsr) return FromCsr(std::move(flat), outlined);
  ASSIGN_OR_RETURN(Array csr,
                   flat.format == Format::kCoo
                       ? GroupByRow(flat)
                       : recoder.Transpose(CsrArray(flat.columns(), flat.rows(), flat.offsets,
                                                    flat.row_indices, flat.values)));
  RETURN_IF_ERROR(SortAndSumRows(csr));
  return csr;
}

}  // namespace

absl::Status CanonicalCsr::CheckOutline(const Array& array) {
  RETURN_IF_ERROR(sparsewire::CheckOutline(array));
  if (IsValue(array.dtype())) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, "values is ", NameOf(array.dtype()),
               ", but a matrix holds f32, f64, f16, bf16, c64, c128 or i8");
}

absl::StatusOr<CanonicalCsr> CanonicalCsr::From(const Array& unchecked, const Recoder& recoder) {
  RETURN_IF_ERROR(CheckOutline(unchecked));
  if (IsGrouped(unchecked.format)) {
    ASSIGN_OR_RETURN(const CanonicalTwoFour packed, CanonicalTwoFour::From(unchecked, recoder));
    return packed.ToCsr();
  }
  ASSIGN_OR_RETURN(Array csr,
                   unchecked.format == Format::kDense
                       ? recoder.FromDense(Dense::From(unchecked)->Packed().Stacked().view())
                       : FromSparse(unchecked, recoder));
  csr.row_labels.reset();
  csr.column_labels.reset();
  return CanonicalCsr(std::move(csr));
}

int64_t CanonicalCsr::BytesToBuild(const Array& outlined) {
  constexpr int64_t kIndex = SizeOf(DType::kI32);
  const int64_t rows = outlined.items() * outlined.rows();
  const int64_t value = SizeOf(outlined.dtype());
  const bool dense = outlined.format == Format::kDense;
  const int64_t entries =
      dense ? SaturatingProduct(rows, outlined.columns())
            : outlined.values.size() * (outlined.batch_stride == 0 ? outlined.items() : 1);
  // Beside its column and value in the result, an entry may pass through COO, or a packed copy.
  const bool plain = !dense && !IsGrouped(outlined.format) && !outlined.batch && !outlined.padded &&
                     outlined.block_shape.empty();
  const int64_t per_entry = 3 * kIndex + (plain ? value : 2 * value);
  return SaturatingSum((rows + 1 + outlined.offsets.size()) * kIndex,
                       SaturatingProduct(entries, per_entry));
}

CanonicalCsr CanonicalCsr::Transposed() const { return CanonicalCsr(GroupByColumn(array_)); }

}  // namespace sparsewire
