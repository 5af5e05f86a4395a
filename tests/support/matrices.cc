#include "tests/support/matrices.h"

#include <algorithm>
#include <random>
#include <set>

#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

int64_t ColumnsOf(const Rows& rows) { return rows.empty() ? 0 : std::ssize(rows[0]); }

Elements RandomElements(DType dtype, int64_t count, std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double scale = IsInteger(dtype) ? 127 : 1;
  return VisitDType(dtype, [&]<typename T>(T) {
    std::vector<T> numbers(count);
    for (T& number : numbers) {
      const double real = scale * uniform(random);
      number = Cast<T>(Complex<double>(real, kIsComplex<T> ? uniform(random) : 0));
    }
    return Elements::Own(std::move(numbers));
  });
}

}  // namespace

Elements Numbers(DType dtype, const std::vector<double>& numbers) {
  return VisitDType(dtype, [&]<typename T>(T) {
    std::vector<T> cast(numbers.size());
    std::ranges::transform(numbers, cast.begin(), Cast<T, double>);
    return Elements::Own(std::move(cast));
  });
}

std::vector<double> ToDoubles(const Elements& elements) {
  return VisitDType(elements.dtype(), [&]<typename T>(T) {
    std::vector<double> numbers(elements.size());
    std::ranges::transform(elements.As<T>(), numbers.begin(), Cast<double, T>);
    return numbers;
  });
}

Array Coo(int64_t rows, int64_t columns, const std::vector<Entry>& entries, DType dtype) {
  std::vector<int64_t> row_indices;
  std::vector<int64_t> column_indices;
  std::vector<double> values;
  for (const Entry& entry : entries) {
    row_indices.push_back(entry.row);
    column_indices.push_back(entry.column);
    values.push_back(entry.value);
  }
  return CooArray(rows, columns, Elements::Own(std::move(row_indices)),
                  Elements::Own(std::move(column_indices)), Numbers(dtype, values));
}

CanonicalCsr Sparse(const Rows& rows, DType dtype) {
  std::vector<Entry> entries;
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    for (int64_t column = 0; column < ColumnsOf(rows); ++column) {
      if (rows[row][column] != 0) entries.push_back({row, column, rows[row][column]});
    }
  }
  return CanonicalCsr::From(Coo(std::ssize(rows), ColumnsOf(rows), entries, dtype)).value();
}

CanonicalCsr RandomCsr(int64_t rows, int64_t columns, const std::function<int64_t(int64_t)>& length,
                       DType dtype, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Entry> entries;
  for (int64_t row = 0; row < rows; ++row) {
    // Floyd's sampling: one draw for each distinct column.
    std::set<int64_t> chosen;
    for (int64_t limit = columns - std::min(length(row), columns); limit < columns; ++limit) {
      if (!chosen.insert(static_cast<int64_t>(random() % (limit + 1))).second) chosen.insert(limit);
    }
    for (int64_t column : chosen) entries.push_back({row, column, 0});
  }
  Array coo = Coo(rows, columns, entries);
  coo.values = RandomElements(dtype, std::ssize(entries), random);
  return CanonicalCsr::From(coo).value();
}

CanonicalCsr RandomTwoFour(int64_t rows, int64_t columns, DType dtype) {
  std::mt19937_64 random(rows * 31 + columns);
  std::vector<Entry> entries;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t first = 0; first < columns; first += 4) {
      const auto one = static_cast<int64_t>(random() % 4);
      for (const int64_t position : {one, (one + 1 + static_cast<int64_t>(random() % 3)) % 4}) {
        if (first + position < columns) entries.push_back({row, first + position, 0});
      }
    }
  }
  Array array = Coo(rows, columns, entries, dtype);
  array.values = RandomDense(Layout::RowMajor(std::ssize(entries), 1), dtype, 1).array().values;
  return Must(CanonicalCsr::From(array));
}

Dense RandomDense(const Layout& layout, DType dtype, uint64_t seed) {
  std::mt19937_64 random(seed);
  return Dense::From({.shape = {layout.rows, layout.columns},
                      .strides = {layout.row_stride, layout.column_stride},
                      .values = RandomElements(dtype, layout.reach(), random)})
      .value();
}

Dense DenseOf(const Rows& rows, DType dtype) {
  std::vector<double> numbers;
  for (const std::vector<double>& row : rows) numbers.insert(numbers.end(), row.begin(), row.end());
  return Dense::From(
             {.shape = {std::ssize(rows), ColumnsOf(rows)}, .values = Numbers(dtype, numbers)})
      .value();
}

Rows ToRows(View view) {
  Rows rows(view.rows(), std::vector<double>(view.columns()));
  VisitDType(view.dtype, [&]<typename T>(T) {
    for (int64_t row = 0; row < view.rows(); ++row) {
      for (int64_t column = 0; column < view.columns(); ++column) {
        rows[row][column] = Cast<double>(view.At<T>(row, column));
      }
    }
  });
  return rows;
}

Rows ToRows(const CanonicalCsr& matrix) {
  Rows rows(matrix.rows(), std::vector<double>(matrix.columns()));
  const std::vector<double> values = ToDoubles(matrix.values());
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int32_t entry = matrix.offsets()[row]; entry < matrix.offsets()[row + 1]; ++entry) {
      rows[row][matrix.column_indices()[entry]] = values[entry];
    }
  }
  return rows;
}

}  // namespace sparsewire
