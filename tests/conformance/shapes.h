// The matrices that every kernel must get right.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

struct Shape {
  const char* name;
  int64_t rows;
  int64_t columns;
  std::function<int64_t(int64_t row)> row_length;

  CanonicalCsr Make(DType dtype) const {
    return RandomCsr(rows, columns, row_length, dtype, /*seed=*/rows * 31 + columns);
  }
};

inline std::vector<Shape> Shapes() {
  const auto each = [](int64_t length) { return [length](int64_t) { return length; }; };
  return {
      {"nothing", 0, 0, each(0)},
      {"no rows", 0, 3, each(0)},
      {"no columns", 3, 0, each(0)},
      {"no entries", 70, 2, each(0)},
      {"one entry", 1, 1, each(1)},
      {"one column", 97, 1, [](int64_t row) { return row % 2; }},
      {"full", 33, 31, each(31)},
      {"regular", 257, 300, each(5)},
      {"every short length", 32 * 9, 40, [](int64_t row) { return row / 32; }},
      {"every length", 140, 150, [](int64_t row) { return row; }},
      {"mostly empty rows", 4200, 50, [](int64_t row) { return row % 97 == 0 ? 9 : 0; }},
      {"skewed", 700, 3000, [](int64_t row) { return 3000 / (1 + row * 131 % 700); }},
      {"one long row", 3, 9001, [](int64_t row) { return row == 1 ? 9001 : 1; }},
      {"gaps past 16 bits", 100, 140'000, [](int64_t row) { return row < 40 ? 60 : 2; }},
  };
}

// A square grid whose points each have `unknowns` rows, joined to those of the nearest points.
inline CanonicalCsr Mesh(int64_t side, int64_t unknowns, DType dtype) {
  const int64_t size = side * side * unknowns;
  std::vector<Entry> entries;
  for (int64_t row = 0; row < size; ++row) {
    for (const int64_t step : {-side, int64_t{-1}, int64_t{0}, int64_t{1}, side}) {
      const int64_t first = (row / unknowns + step) * unknowns;
      if (first < 0 || first >= size) continue;
      for (int64_t k = 0; k < unknowns; ++k) entries.push_back({row, first + k, 0});
    }
  }
  Array array = Coo(size, size, entries, dtype);
  array.values = RandomDense(Layout::RowMajor(std::ssize(entries), 1), dtype, 1).array().values;
  return Must(CanonicalCsr::From(array));
}

}  // namespace sparsewire
