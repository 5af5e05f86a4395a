#pragma once

#include <gmock/gmock.h>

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
         arg.layout == expected.layout;
}

}  // namespace sparsewire
