#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <ostream>
#include <string>

#include "core/array.h"

namespace sparsewire {

inline std::string BytesOf(const Elements& elements) {
  return elements.empty()
             ? ""
             : std::string(reinterpret_cast<const char*>(elements.data()), elements.bytes());
}

inline void PrintTo(const Array& array, std::ostream* out) {
  *out << ShapeText(array.shape, array.batch) << " " << NameOf(array.format) << " "
       << NameOf(array.dtype());
}

inline void PrintTo(const Labels& labels, std::ostream* out) {
  for (int64_t at = 0; at < labels.size(); ++at) *out << LabelText(labels, at) << " ";
}

// They need not have been checked.
inline bool SameLabels(const std::optional<Labels>& one, const std::optional<Labels>& other) {
  if (!one || !other) return !one && !other;
  return BytesOf(one->values) == BytesOf(other->values) &&
         BytesOf(one->offsets) == BytesOf(other->offsets);
}

// Matches an array with the same outline, and with the same bits in every part.
MATCHER_P(IsSameArray, expected, "") {
  for (const auto& [name, part] : {std::pair("values", &Array::values),
                                   {"offsets", &Array::offsets},
                                   {"row_indices", &Array::row_indices},
                                   {"column_indices", &Array::column_indices},
                                   {"batch_offsets", &Array::batch_offsets},
                                   {"meta", &Array::meta}}) {
    if (BytesOf(arg.*part) == BytesOf(expected.*part)) continue;
    *result_listener << "whose " << name << " differ";
    return false;
  }
  return arg.format == expected.format && arg.dtype() == expected.dtype() &&
         arg.shape == expected.shape && arg.batch == expected.batch &&
         arg.block_shape == expected.block_shape && arg.entries == expected.entries &&
         arg.layout == expected.layout && SameLabels(arg.row_labels, expected.row_labels) &&
         SameLabels(arg.column_labels, expected.column_labels);
}

}  // namespace sparsewire
