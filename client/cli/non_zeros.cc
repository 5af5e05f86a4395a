#include "client/cli/non_zeros.h"

#include <utility>
#include <vector>

namespace sparsewire::cli {

Array NonZerosOf(View dense) {
  return VisitValueType(dense.dtype, [&]<typename T>(T) {
    std::vector<int64_t> offsets = {0};
    std::vector<int32_t> columns;
    std::vector<T> values;
    for (int64_t row = 0; row < dense.rows(); ++row) {
      for (int32_t column = 0; column < dense.columns(); ++column) {
        const T value = dense.At<T>(row, column);
        if (value == T{}) continue;
        columns.push_back(column);
        values.push_back(value);
      }
      offsets.push_back(std::ssize(values));
    }
    return CsrArray(dense.rows(), dense.columns(), Elements::Own(std::move(offsets)),
                    Elements::Own(std::move(columns)), Elements::Own(std::move(values)));
  });
}

}  // namespace sparsewire::cli
