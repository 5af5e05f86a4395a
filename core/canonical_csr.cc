#include "core/canonical_csr.h"

#include <algorithm>

#include "core/error.h"
#include "core/index_checks.h"
#include "core/parallel.h"
#include "core/row_grouping.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

template <typename From, typename To>
Elements CopyAs(const Elements& from) {
  const Buffer to = Buffer::Allocate(from.size() * SizeOf(kDTypeOf<To>));
  ParallelFor(from.size(), kMiB, [&](int64_t begin, int64_t end) {
    std::copy_n(from.As<From>().begin() + begin, end - begin, to.As<To>().begin() + begin);
  });
  return {kDTypeOf<To>, to};
}

Elements CopyOf(const Elements& from) {
  return VisitDType(from.dtype(), [&]<typename T>(T) { return CopyAs<T, T>(from); });
}

// The indices must be in range.
Elements Narrowed(const Elements& indices) {
  return indices.dtype() == DType::kI32 ? indices : CopyAs<int64_t, int32_t>(indices);
}

}  // namespace

absl::Status CanonicalCsr::CheckOutline(const Array& array) {
  if (array.format == Format::kDense) {
    return Error(reason::kInvalidField, "format is dense, but a matrix must be coo or csr");
  }
  RETURN_IF_ERROR(sparsewire::CheckOutline(array));
  if (!IsValue(array.dtype())) {
    return Error(reason::kDTypeMismatch, "values is ", NameOf(array.dtype()),
                 ", but a matrix holds f32 or f64");
  }
  return absl::OkStatus();
}

absl::StatusOr<CanonicalCsr> CanonicalCsr::From(const Array& unchecked) {
  RETURN_IF_ERROR(CheckOutline(unchecked));
  RETURN_IF_ERROR(CheckIndices(unchecked));
  Array array = unchecked;
  for (Elements* indices : {&array.offsets, &array.row_indices, &array.column_indices}) {
    *indices = Narrowed(*indices);
  }
  if (array.format == Format::kCoo) {
    array = GroupByRow(array);
    SortAndSumRows(array);
    return CanonicalCsr(std::move(array));
  }
  const bool sorted = RowsAreSorted(array);
  for (Elements Array::*part : {&Array::offsets, &Array::column_indices, &Array::values}) {
    const bool callers = (array.*part).data() == (unchecked.*part).data();
    if (callers && (!sorted || (array.*part).borrowed())) array.*part = CopyOf(array.*part);
  }
  if (!sorted) SortAndSumRows(array);
  return CanonicalCsr(std::move(array));
}

int64_t CanonicalCsr::BytesToBuild(const Array& outlined) {
  // An entry needs a column and a value in the result, and two narrowed indices on the way.
  const int64_t index = SizeOf(DType::kI32);
  return (outlined.shape[0] + 1) * index + outlined.values.size() * 3 * index +
         outlined.values.bytes();
}

CanonicalCsr CanonicalCsr::Transposed() const { return CanonicalCsr(GroupByColumn(array_)); }

}  // namespace sparsewire
