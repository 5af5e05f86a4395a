// The codes of 2:4 and 1:2: which one a group gets, and where it lies. Free of Abseil, so that CUDA
// files can include it.
//
// A 2:4 group is four columns of a row. It keeps the positions i0 < i1, and its code is i0 + 4 i1.
// A 1:2 group is two columns, and keeps the first (code 4) or the second (code E). `width` is the
// number of columns in a group, and bit i of a mask stands for position i.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/sizes.h"

namespace sparsewire {

enum class GroupLayout : uint8_t {
  kPlain,    // Codes row after row, two a byte, low nibble first. Each row starts a new byte.
  kCutlass,  // Codes in the interleaved words that CUTLASS and PyTorch use.
  kBitmask,  // As plain, but with the mask of the kept positions in place of each code.
  kDense,    // No codes: the values are all the elements, with the zeros in place.
};

// What becomes of a group with more non-zeros than it can keep.
enum class Pruning : uint8_t {
  kNone,       // It is refused.
  kPosition,   // As PyTorch: it keeps what CodeOfNonZeros says.
  kMagnitude,  // It keeps the largest. NaN is the largest of all, and ties go to the lower column.
};

// The code of a group of zeros. It also fills the spare nibble of a plain row, since 0 is no code.
inline constexpr unsigned kEmptyCode = 0xE;

constexpr bool IsLegalCode(unsigned code, int width) {
  return width == 2 ? code == 0x4 || code == 0xE : (code & 3) < code >> 2;
}

// The position of the group's value number `slot`, of which it has width / 2.
constexpr int PositionOf(unsigned code, int slot, int width) {
  return static_cast<int>(width == 2 ? code >> 1 & 1 : code >> 2 * slot & 3);
}

// The positions that a legal code keeps.
constexpr unsigned MaskOfCode(unsigned code, int width) {
  return 1U << PositionOf(code, 0, width) | 1U << PositionOf(code, 1, width);
}

// PyTorch's code for a group with these non-zeros. For a mask of two, the inverse of MaskOfCode.
constexpr unsigned CodeOfNonZeros(unsigned mask, int width) {
  if (width == 2) return (mask & 1) != 0 ? 0x4 : kEmptyCode;
  return 0x4DCE'4DCE'498E'498EULL >> 4 * mask & 0xF;
}

// Orders values as their magnitudes do. It is 0 for either zero, and every NaN has the greatest.
constexpr uint32_t MagnitudeKey(int8_t value) { return value < 0 ? -value : value; }
constexpr uint32_t MagnitudeKey(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  return bits > 0x7f800000 ? 0x7f800001 : bits;
}
template <int kExponentBits>
constexpr uint32_t MagnitudeKey(ShortFloat<kExponentBits> value) {
  constexpr uint32_t kInfinity = ShortFloat<kExponentBits>::kInfinity;
  const uint32_t bits = value.bits & 0x7fffU;
  return bits > kInfinity ? kInfinity + 1 : bits;
}

// These three take the MagnitudeKey of each position of a group, with 0 for those past the row.

template <int kWidth>
constexpr unsigned NonZerosOf(const uint32_t* keys) {
  unsigned mask = 0;
  for (int i = 0; i < kWidth; ++i) mask |= static_cast<unsigned>(keys[i] != 0) << i;
  return mask;
}

// The kWidth / 2 positions that Pruning::kMagnitude prefers.
template <int kWidth>
constexpr unsigned LargestOf(const uint32_t* keys) {
  unsigned mask = 0;
  for (int i = 0; i < kWidth; ++i) {
    int ahead = 0;
    for (int j = 0; j < kWidth; ++j) ahead += j < i ? keys[j] >= keys[i] : keys[j] > keys[i];
    mask |= static_cast<unsigned>(ahead < kWidth / 2) << i;
  }
  return mask;
}

// A group that is not overfull has the same code under every rule.
template <int kWidth>
constexpr unsigned ChooseCode(const uint32_t* keys, Pruning pruning) {
  unsigned mask = NonZerosOf<kWidth>(keys);
  if (pruning == Pruning::kMagnitude) mask &= LargestOf<kWidth>(keys);
  return CodeOfNonZeros(mask, kWidth);
}

// The geometry of a matrix in one layout. Outside the dense layout, its values are row-major, with
// width / 2 for each group. In a ragged last group, a position past the row holds zero.
struct Grouping {
  int64_t rows = 0;
  int64_t columns = 0;
  int width = 4;
  DType dtype = DType::kF16;
  GroupLayout layout = GroupLayout::kPlain;

  constexpr int64_t groups_per_row() const { return DivideUp(columns, width); }
  constexpr int64_t values_per_row() const {
    return layout == GroupLayout::kDense ? columns : groups_per_row() * (width / 2);
  }
  constexpr int64_t meta_bytes_per_row() const {
    return layout == GroupLayout::kDense ? 0 : DivideUp(groups_per_row(), 2);
  }
  constexpr int64_t value_count() const { return rows * values_per_row(); }
  constexpr int64_t meta_bytes() const { return rows * meta_bytes_per_row(); }

  // Of the cutlass layout: the bytes of a word, and the rows whose words are interleaved.
  constexpr int word_bytes() const { return dtype == DType::kI8 ? 4 : 2; }
  constexpr int interleaved_rows() const { return dtype == DType::kI8 ? 16 : 32; }

  // Where word `word` of `row` lies in the cutlass layout, counted in words.
  constexpr int64_t WordOffset(int64_t row, int64_t word) const {
    const int64_t shared = 2 * rows * (word / 2) + 2 * (word % 2) + row / 8 % 2;
    if (dtype == DType::kI8) return shared + 32 * (row / 16) + 4 * (row % 8);
    return shared + 64 * (row / 32) + 8 * (row % 8) + 4 * (row / 16 % 2);
  }

  // The byte of the meta whose low nibble is for group 2 pair of `row`, and whose high nibble is
  // for the next group.
  constexpr int64_t ByteOffset(int64_t row, int64_t pair) const {
    if (layout != GroupLayout::kCutlass) return row * meta_bytes_per_row() + pair;
    return dtype == DType::kI8 ? 4 * WordOffset(row, pair / 4) + pair % 4
                               : 2 * WordOffset(row, pair / 2) + pair % 2;
  }

  constexpr unsigned NibbleAt(const std::byte* meta, int64_t row, int64_t group) const {
    return static_cast<unsigned>(meta[ByteOffset(row, group >> 1)]) >> 4 * (group & 1) & 0xF;
  }

  // Between a legal code and the nibble that the layout holds for it.
  constexpr unsigned NibbleOfCode(unsigned code) const {
    return layout == GroupLayout::kBitmask ? MaskOfCode(code, width) : code;
  }
  constexpr unsigned CodeOfNibble(unsigned nibble) const {
    return layout == GroupLayout::kBitmask ? CodeOfNonZeros(nibble, width) : nibble;
  }

  // What follows the last group of a row that has an odd number of them. It is never read.
  constexpr unsigned spare_nibble() const {
    return layout == GroupLayout::kBitmask ? 0 : kEmptyCode;
  }
};

// Calls `take(column, slot)` in order for each position that the codes of `row` keep, unless it is
// past the last column. `slot` counts the row's values. The codes are legal.
template <int kWidth, typename Take>
constexpr void ForEachKept(Grouping grouping, const std::byte* meta, int64_t row, Take take) {
  for (int64_t group = 0; group * kWidth < grouping.columns; ++group) {
    const unsigned code = grouping.CodeOfNibble(grouping.NibbleAt(meta, row, group));
    for (int slot = 0; slot < kWidth / 2; ++slot) {
      const int64_t column = group * kWidth + PositionOf(code, slot, kWidth);
      if (column < grouping.columns) take(column, group * (kWidth / 2) + slot);
    }
  }
}

// Calls `visit` with a zero of the C++ type of the values, and the width as a constant:
//   VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) { ... });
template <int kWidth>
struct GroupWidth {};

template <typename Visitor>
constexpr decltype(auto) VisitGrouping(const Grouping& grouping, Visitor&& visit) {
  switch (grouping.dtype) {
    case DType::kF16:
      return visit(Float16{}, GroupWidth<4>{});
    case DType::kBF16:
      return visit(BFloat16{}, GroupWidth<4>{});
    case DType::kI8:
      return visit(int8_t{}, GroupWidth<4>{});
    default:
      return grouping.width == 2 ? visit(float{}, GroupWidth<2>{})
                                 : visit(float{}, GroupWidth<4>{});
  }
}

// The sums from which a report on pruning is made. They add up over the parts of a matrix.
struct Loss {
  int64_t non_zeros = 0;  // Before pruning.
  int64_t dropped = 0;    // How many of those were dropped.
  double squares = 0;     // Of all the values before pruning.
  double dropped_squares = 0;
  double largest_dropped = 0;  // A magnitude. NaN if a NaN was dropped.

  constexpr Loss& operator+=(const Loss& other) {
    non_zeros += other.non_zeros;
    dropped += other.dropped;
    squares += other.squares;
    dropped_squares += other.dropped_squares;
    // Only NaN is not at least 0.
    if (largest_dropped >= 0 && !(other.largest_dropped <= largest_dropped)) {
      largest_dropped = other.largest_dropped;
    }
    return *this;
  }
};

}  // namespace sparsewire
