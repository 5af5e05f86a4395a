// A matrix as short diagonals, for stencils and bands, where a row repeats the columns of the one
// before it, each moved on by one.
//
// A slice is 16 rows. A diagonal holds a value for each of them and one column index, and meets 16
// neighbouring rows of x, so nothing is gathered. Where it has no entry it holds a zero, and its
// mask says so. Entries on no well-filled diagonal are strays, and so are those of a last, short
// slice.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/portions.h"
#include "kernels/lane.h"

namespace sparsewire::cpu::diagonals {

inline constexpr int kSliceRows = 16;

// Bit i is set if the slice's row i has an entry on the diagonal.
using Mask = uint16_t;

struct Stray {
  int32_t row;  // From the portion's first.
  int32_t column;
};

// The slices of one portion.
struct Band {
  Buffer counts;   // int32_t for each slice: how many diagonals it has.
  Buffer columns;  // int32_t for each diagonal: its column in the slice's first row.
  Buffer masks;
  Buffer strays;
  Buffer values;  // Those of the diagonals, and then those of the strays.

  int64_t bytes() const {
    return counts.size() + columns.size() + masks.size() + strays.size() + values.size();
  }
};

// Portions of whole slices, but for the last.
std::vector<Portion> DivideIntoBands(const ResidentCsr& a);

// Gives up as soon as it has met more than `most_strays`. The bands are good if the lane is still
// ok.
std::optional<std::vector<Band>> LayOut(Lane& lane, const ResidentCsr& a,
                                        std::span<const Portion> portions, int64_t most_strays);

}  // namespace sparsewire::cpu::diagonals
