#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/elements.h"
#include "core/labels.h"
#include "core/shapes.h"
#include "core/two_four_codes.h"

namespace sparsewire {

enum class Format : uint8_t { kDense, kCoo, kCsr, kCsc, kBsr, kTwoFour, kOneTwo };

// The formats that hold any matrix.
inline constexpr std::array kFormats = {Format::kDense, Format::kCoo, Format::kCsr, Format::kCsc,
                                        Format::kBsr};

// Those that keep half of each group of columns.
inline constexpr std::array kGroupedFormats = {Format::kTwoFour, Format::kOneTwo};

constexpr bool IsGrouped(Format format) {
  return format == Format::kTwoFour || format == Format::kOneTwo;
}

// The columns in a group of one of those.
constexpr int GroupWidthOf(Format format) { return format == Format::kOneTwo ? 2 : 4; }

// The format of an array's canonical form.
constexpr Format KeptFormat(Format format) {
  return format == Format::kDense || IsGrouped(format) ? format : Format::kCsr;
}

// "dense", "coo", "csr", "csc", "bsr", "2:4" or "1:2".
const char* NameOf(Format format);
std::optional<Format> FormatNamed(std::string_view name);

inline constexpr std::array kGroupLayouts = {GroupLayout::kPlain, GroupLayout::kCutlass,
                                             GroupLayout::kBitmask, GroupLayout::kDense};

// "plain", "cutlass", "bitmask" or "dense".
const char* NameOf(GroupLayout layout);
std::optional<GroupLayout> GroupLayoutNamed(std::string_view name);

// The most items in a batch.
inline constexpr int64_t kMaxItems = 1 << 22;

// An array as a user, a file or the wire holds it. Nothing about it is checked: Dense::From and
// Canonical::From do that. Sparse entries may come in any order, and duplicates add. In BSR, read
// "block" for "entry", and rows and columns of blocks for those of the matrix.
struct Array {
  Format format = Format::kDense;
  std::vector<int64_t> shape;    // Of one item: two extents, or one for a dense vector.
  std::vector<int64_t> strides;  // Dense: one for each extent, in elements. Empty is row-major.
  Elements values;               // BSR: block after block, each row-major.
  Elements offsets;         // CSR, BSR, CSC: where each row or column starts, and the last ends.
  Elements row_indices;     // COO, CSC.
  Elements column_indices;  // COO, CSR, BSR.
  std::vector<int64_t> block_shape;  // BSR: two extents, which divide those of the shape.

  // Sparse: the true number of entries of each item. Those past it are padding. May be empty.
  std::vector<int64_t> entries;
  // Sparse: entries past the last offset, or with a COO index equal to its extent, are padding.
  bool padded = false;

  // How many items of this shape there are. Each part holds them one after another; the offsets of
  // each item start at 0.
  std::optional<int64_t> batch;
  // Dense: the elements from one item to the next, if they do not simply follow each other. In any
  // format, 0 says that there is one item, which the whole batch shares.
  std::optional<int64_t> batch_stride;
  // Sparse: where the entries of each item start, and the last ends. If empty, all have as many.
  Elements batch_offsets;

  // 2:4 and 1:2, which are one matrix and use nothing above but the shape and the values.
  GroupLayout layout = GroupLayout::kPlain;
  Elements meta;  // The bytes that hold the codes or the mask, as i8. Words are little-endian.

  // One for each row or column of an item, and all different. A vector has only rows.
  std::optional<Labels> row_labels;
  std::optional<Labels> column_labels;

  DType dtype() const { return values.dtype(); }
  int64_t rows() const { return shape[0]; }
  int64_t columns() const { return shape.size() == 1 ? 1 : shape[1]; }
  MatrixShape matrix() const { return {rows(), columns()}; }

  // How many items the parts hold, and how many they stand for.
  int64_t held_items() const { return batch_stride == 0 ? 1 : items(); }
  int64_t items() const { return batch.value_or(1); }

  // The values of one entry: 1, except in BSR.
  int64_t block_size() const { return block_shape.empty() ? 1 : block_shape[0] * block_shape[1]; }

  int64_t bytes() const {
    return values.bytes() + offsets.bytes() + row_indices.bytes() + column_indices.bytes() +
           batch_offsets.bytes() + meta.bytes() + label_bytes();
  }
  int64_t label_bytes() const {
    return (row_labels ? row_labels->bytes() : 0) + (column_labels ? column_labels->bytes() : 0);
  }
};

Array CsrArray(int64_t rows, int64_t columns, Elements offsets, Elements column_indices,
               Elements values);
Array CscArray(int64_t rows, int64_t columns, Elements offsets, Elements row_indices,
               Elements values);
Array CooArray(int64_t rows, int64_t columns, Elements row_indices, Elements column_indices,
               Elements values);

// A 2:4 or 1:2 array.
Array GroupedArray(const Grouping& grouping, Elements values, Elements meta);

// Of a 2:4 or 1:2 array that has two extents.
Grouping GroupingOf(const Array& grouped);

// Views of the caller's vectors or spans, which must outlive them. Indices are int32_t or int64_t.
Array CsrView(int64_t rows, int64_t columns, const auto& offsets, const auto& column_indices,
              const auto& values) {
  return CsrArray(rows, columns, Elements::Borrow(offsets), Elements::Borrow(column_indices),
                  Elements::Borrow(values));
}
Array CscView(int64_t rows, int64_t columns, const auto& offsets, const auto& row_indices,
              const auto& values) {
  return CscArray(rows, columns, Elements::Borrow(offsets), Elements::Borrow(row_indices),
                  Elements::Borrow(values));
}
Array CooView(int64_t rows, int64_t columns, const auto& row_indices, const auto& column_indices,
              const auto& values) {
  return CooArray(rows, columns, Elements::Borrow(row_indices), Elements::Borrow(column_indices),
                  Elements::Borrow(values));
}

// Checks all that can be known without reading an element: the shape, the strides, the dtypes, and
// that each part which the format has, and no other, is there at its right length. Errors start
// with the name of the field at fault.
absl::Status CheckOutline(const Array& array);

// BSR's rule, for a shape that is valid.
absl::Status CheckBlockShape(const std::vector<int64_t>& block_shape,
                             const std::vector<int64_t>& shape);

// Whether the format and the layout can hold that dtype and shape, whose extents are valid. The
// error names the rule that they break, and starts with "format" or "layout".
absl::Status CheckGrouping(const Grouping& grouping);

// The rows and columns that a sparse array's indices count: in BSR, those of blocks.
MatrixShape IndexExtents(const Array& sparse);

// How many offsets one item of a sparse array has.
int64_t OffsetsPerItem(const Array& sparse);

// Such as "1000 x 1200", or with a batch, "3 of 1000 x 1200".
std::string ShapeText(const std::vector<int64_t>& shape, std::optional<int64_t> batch = {});

}  // namespace sparsewire
