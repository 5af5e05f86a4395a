#include "core/io/diagonals.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace sparsewire {

Array CooOfDiagonals(MatrixShape shape, const Elements& offsets, const Tensor& data) {
  const int64_t rows = shape.rows;
  const int64_t columns = shape.columns;
  const int64_t length = data.shape[1];
  return VisitDType(data.dtype(), [&]<typename T>(T) {
    std::vector<int32_t> row_indices;
    std::vector<int32_t> column_indices;
    std::vector<T> values;
    for (int64_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
      const std::span<const T> stored = data.elements.As<T>().subspan(diagonal * length, length);
      const int64_t offset = std::clamp(offsets.IndexAt(diagonal), -rows, columns);
      const int64_t end = std::min({length, columns, rows + offset});
      for (int64_t column = std::max<int64_t>(offset, 0); column < end; ++column) {
        if (IsZero(stored[column])) continue;
        row_indices.push_back(static_cast<int32_t>(column - offset));
        column_indices.push_back(static_cast<int32_t>(column));
        values.push_back(stored[column]);
      }
    }
    return CooArray(rows, columns, Elements::Own(std::move(row_indices)),
                    Elements::Own(std::move(column_indices)), Elements::Own(std::move(values)));
  });
}

}  // namespace sparsewire
