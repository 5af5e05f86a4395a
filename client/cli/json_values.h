// Numbers, arrays and labels as JSON. They are defined here so that only one file has to compile
// the JSON library.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/dense.h"
#include "core/labels.h"

namespace sparsewire::cli {

using Object = nlohmann::ordered_json;

// JSON has no number for these three, so they are the strings that Protobuf's JSON uses.
inline Object Number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

// A complex number is a pair.
inline Object ValueAt(View view, int64_t row, int64_t column) {
  return VisitDType(view.dtype, [&]<typename T>(T) -> Object {
    const T value = view.At<T>(row, column);
    if constexpr (kIsComplex<T>) {
      return Object::array({Number(value.real), Number(value.imag)});
    } else if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      return Number(value);
    }
  });
}

// A list of numbers, or a list of rows.
inline Object Values(View view, bool is_vector) {
  Object values = Object::array();
  for (int64_t row = 0; row < view.rows(); ++row) {
    Object& list = is_vector ? values : values.emplace_back(Object::array());
    for (int64_t column = 0; column < view.columns(); ++column) {
      list.push_back(ValueAt(view, row, column));
    }
  }
  return values;
}

inline Object Values(const Dense& dense) {
  Object items = Object::array();
  for (int64_t item = 0; item < dense.array().items(); ++item) {
    items.push_back(Values(dense.view(item), dense.is_vector()));
  }
  if (dense.batch()) return items;
  return std::move(items[0]);
}

inline Object Values(const Array& dense) {
  return Values({dense.values.data(), dense.dtype(), LayoutOf(dense)}, dense.shape.size() == 1);
}

// Lists that are four deep.
inline Object Values(const Elements& elements, const std::array<int64_t, 4>& extents) {
  const auto [count, height, width, depth] = extents;
  const View all = {elements.data(), elements.dtype(),
                    Layout::RowMajor(count * height * width, depth)};
  Object values = Object::array();
  for (int64_t row = 0; row < count * height; ++row) {
    if (row % height == 0) values.push_back(Object::array());
    values.back().push_back(Values(all.Rows(row * width, width), /*is_vector=*/false));
  }
  return values;
}

// Numbers or strings, from `first` to before `end`.
inline Object Values(const Labels& labels, int64_t first, int64_t end) {
  Object values = Object::array();
  for (int64_t at = first; at < end; ++at) {
    values.push_back(labels.kind() == LabelKind::kText ? Object(labels.ToString(at))
                                                       : Object(labels.integer(at)));
  }
  return values;
}

inline Object Values(const Labels& labels) { return Values(labels, 0, labels.size()); }

// Nested as the elements of a vector or a matrix of that shape are.
inline Object Values(const Labels& labels, const std::vector<int64_t>& shape) {
  if (shape.size() == 1) return Values(labels);
  Object rows = Object::array();
  for (int64_t row = 0; row < shape[0]; ++row) {
    rows.push_back(Values(labels, row * shape[1], (row + 1) * shape[1]));
  }
  return rows;
}

}  // namespace sparsewire::cli
