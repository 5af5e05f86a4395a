#include "client/cpp/sparse_rows.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/label_index.h"

namespace sparsewire {

absl::StatusOr<SparseRows> SparseRows::From(const Array& array) {
  // The server, which sees only parts, could miss a label that is there twice.
  RETURN_IF_ERROR(AxisLabels::Of(array).status());
  const Array matrix = array.shape.size() == 1 ? AsRow(array) : array;
  ASSIGN_OR_RETURN(CanonicalCsr csr, CanonicalCsr::From(WithoutLabels(matrix)));
  return SparseRows{std::move(csr), matrix.column_labels};
}

int64_t SparseRows::BytesOf(int64_t row) const {
  const int64_t entries = csr.offsets()[row + 1] - csr.offsets()[row];
  const std::span<const int32_t> columns =
      csr.column_indices().subspan(csr.offsets()[row], entries);
  return (1 + entries) * SizeOf(DType::kI32) + entries * SizeOf(csr.dtype()) +
         (labels ? labels->BytesToSelect(columns) : 0);
}

Array SparseRows::Cut(Run rows) const {
  const int32_t first = csr.offsets()[rows.first];
  std::vector<int32_t> offsets(rows.count + 1);
  for (int64_t i = 0; i <= rows.count; ++i) offsets[i] = csr.offsets()[rows.first + i] - first;
  const int64_t entries = offsets.back();
  Array part = CsrArray(rows.count, csr.columns(), Elements::Own(std::move(offsets)),
                        csr.array().column_indices.Slice(first, entries),
                        csr.values().Slice(first, entries));
  if (!labels) return part;
  std::vector<int32_t> used;
  part = WithoutEmptyColumns(std::move(part), used);
  part.column_labels = labels->Select(used);
  return part;
}

Array WithoutEmptyColumns(Array csr, std::vector<int32_t>& used) {
  const std::span<const int32_t> columns = csr.column_indices.As<int32_t>();
  used.assign(columns.begin(), columns.end());
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  std::vector<int32_t> places(columns.size());
  std::ranges::transform(columns, places.begin(), [&](int32_t column) {
    return static_cast<int32_t>(std::ranges::lower_bound(used, column) - used.begin());
  });
  csr.column_indices = Elements::Own(std::move(places));
  csr.shape[1] = std::ssize(used);
  return csr;
}

}  // namespace sparsewire
