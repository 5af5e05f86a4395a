#include "core/array.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sparsewire {

const char* NameOf(Format format) {
  constexpr std::array kNames = {"dense", "coo", "csr", "csc", "bsr", "2:4", "1:2"};
  return kNames[static_cast<size_t>(format)];
}

std::optional<Format> FormatNamed(std::string_view name) {
  for (Format format : kFormats) {
    if (name == NameOf(format)) return format;
  }
  for (Format format : kGroupedFormats) {
    if (name == NameOf(format)) return format;
  }
  return std::nullopt;
}

const char* NameOf(GroupLayout layout) {
  constexpr std::array kNames = {"plain", "cutlass", "bitmask", "dense"};
  return kNames[static_cast<size_t>(layout)];
}

std::optional<GroupLayout> GroupLayoutNamed(std::string_view name) {
  for (GroupLayout layout : kGroupLayouts) {
    if (name == NameOf(layout)) return layout;
  }
  return std::nullopt;
}

Array CsrArray(int64_t rows, int64_t columns, Elements offsets, Elements column_indices,
               Elements values) {
  return {.format = Format::kCsr,
          .shape = {rows, columns},
          .values = std::move(values),
          .offsets = std::move(offsets),
          .column_indices = std::move(column_indices)};
}

Array CscArray(int64_t rows, int64_t columns, Elements offsets, Elements row_indices,
               Elements values) {
  return {.format = Format::kCsc,
          .shape = {rows, columns},
          .values = std::move(values),
          .offsets = std::move(offsets),
          .row_indices = std::move(row_indices)};
}

Array CooArray(int64_t rows, int64_t columns, Elements row_indices, Elements column_indices,
               Elements values) {
  return {.format = Format::kCoo,
          .shape = {rows, columns},
          .values = std::move(values),
          .row_indices = std::move(row_indices),
          .column_indices = std::move(column_indices)};
}

Array GroupedArray(const Grouping& grouping, Elements values, Elements meta) {
  return {.format = grouping.width == 2 ? Format::kOneTwo : Format::kTwoFour,
          .shape = {grouping.rows, grouping.columns},
          .values = std::move(values),
          .layout = grouping.layout,
          .meta = std::move(meta)};
}

Grouping GroupingOf(const Array& grouped) {
  return {grouped.rows(), grouped.columns(), GroupWidthOf(grouped.format), grouped.dtype(),
          grouped.layout};
}

MatrixShape IndexExtents(const Array& sparse) {
  if (sparse.block_shape.empty()) return sparse.matrix();
  return {sparse.rows() / sparse.block_shape[0], sparse.columns() / sparse.block_shape[1]};
}

int64_t OffsetsPerItem(const Array& sparse) {
  if (sparse.format == Format::kCoo) return 0;
  const MatrixShape extents = IndexExtents(sparse);
  return (sparse.format == Format::kCsc ? extents.columns : extents.rows) + 1;
}

std::string ShapeText(const std::vector<int64_t>& shape, std::optional<int64_t> batch) {
  return absl::StrCat(batch ? absl::StrCat(*batch, " of ") : "", absl::StrJoin(shape, " x "));
}

}  // namespace sparsewire
