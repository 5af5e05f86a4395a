// CheckOutline, CheckBlockShape and CheckGrouping, of array.h.
#include "absl/strings/str_join.h"
#include "core/array.h"
#include "core/dense.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

absl::Status CheckShape(const Array& array) {
  const bool dense = array.format == Format::kDense;
  const size_t rank = array.shape.size();
  if (rank != 2 && !(dense && rank == 1)) {
    return Error(reason::kInvalidShape, "shape has ", rank, " extents, but a ",
                 NameOf(array.format), " array has ", dense ? "1 or 2" : "2",
                 rank > 2 ? "; a number of items goes in batch" : "");
  }
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t extent = array.shape[axis];
    if (extent < 0 || extent > kMaxExtent) {
      return Error(extent < 0 ? reason::kInvalidShape : reason::kTooLarge, "shape[", axis, "] is ",
                   extent, ", but an extent is between 0 and ", kMaxExtent);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLabelsOfAxis(const char* field, const std::optional<Labels>& labels,
                               const std::vector<int64_t>& shape, size_t axis) {
  if (!labels) return absl::OkStatus();
  if (axis == shape.size()) {
    return Error(reason::kInvalidField, field, " is set, but a vector has only row_labels");
  }
  RETURN_IF_ERROR(Prefixed(absl::StrCat(field, "."), CheckLabelOutline(*labels)));
  if (labels->size() == shape[axis]) return absl::OkStatus();
  return Error(reason::kWrongLength, field, " has ", labels->size(), " labels, but the array has ",
               shape[axis], axis == 0 ? " rows" : " columns");
}

absl::Status CheckNoStrayField(const Array& array) {
  using enum Format;
  const Format format = array.format;
  const bool grouped = IsGrouped(format);
  const bool sparse = format != kDense && !grouped;
  const struct {
    const char* name;
    bool set;
    bool belongs;
  } fields[] = {
      // NOLINT(modernize-avoid-c-arrays)
      {"strides", !array.strides.empty(), format == kDense},
      {"offsets", !array.offsets.empty(), sparse && format != kCoo},
      {"row_indices", !array.row_indices.empty(), format == kCoo || format == kCsc},
      {"column_indices", !array.column_indices.empty(), sparse && format != kCsc},
      {"block_shape", !array.block_shape.empty(), format == kBsr},
      {"entries", !array.entries.empty(), sparse},
      {"padded", array.padded, sparse},
      {"batch_offsets", !array.batch_offsets.empty(), sparse},
      {"batch", array.batch.has_value(), !grouped},
      {"layout", array.layout != GroupLayout::kPlain, grouped},
      {"meta", !array.meta.empty(), grouped},
  };
  for (const auto& field : fields) {
    if (!field.set || field.belongs) continue;
    return Error(reason::kInvalidField, field.name, " is set, but a ", NameOf(format),
                 " array has none");
  }
  return absl::OkStatus();
}

absl::Status CheckBatch(const Array& array) {
  if (!array.batch) {
    if (!array.batch_stride && array.batch_offsets.empty()) return absl::OkStatus();
    return Error(reason::kInvalidField, array.batch_stride ? "batch_stride" : "batch_offsets",
                 " is set, but batch is not");
  }
  if (*array.batch < 0 || *array.batch > kMaxItems) {
    return Error(*array.batch < 0 ? reason::kInvalidShape : reason::kTooLarge, "batch is ",
                 *array.batch, ", but a batch has between 0 and ", kMaxItems, " items");
  }
  if (*array.batch * array.rows() > kMaxExtent) {
    return Error(reason::kTooLarge, "batch is ", *array.batch, " and an item has ", array.rows(),
                 " rows, but together they may have at most ", kMaxExtent);
  }
  const int64_t stride = array.batch_stride.value_or(0);
  if (stride < 0 || (stride > 0 && array.format != Format::kDense)) {
    return Error(reason::kInvalidShape, "batch_stride is ", stride, ", but it is ",
                 stride < 0 ? "not negative" : "0 or unset in a sparse array");
  }
  return absl::OkStatus();
}

absl::Status CheckDenseOutline(const Array& array) {
  if (!array.strides.empty() && array.strides.size() != array.shape.size()) {
    return Error(reason::kInvalidShape, "strides has ", array.strides.size(),
                 " elements, but shape has ", array.shape.size());
  }
  for (size_t axis = 0; axis < array.strides.size(); ++axis) {
    if (array.strides[axis] < 0) {
      return Error(reason::kInvalidShape, "strides[", axis, "] is ", array.strides[axis],
                   ", but a stride is not negative");
    }
  }
  // With strides, the values may go on past the last element, as a padded last row does.
  const bool strided = !array.strides.empty() || array.batch_stride;
  const int64_t reach = ReachOf(array);
  if (strided ? array.values.size() >= reach : array.values.size() == reach)
    return absl::OkStatus();
  return Error(reason::kWrongLength, "values has ", array.values.size(), " elements, but shape ",
               ShapeText(array.shape, array.batch),
               array.strides.empty() ? "" : " with strides " + absl::StrJoin(array.strides, ", "),
               array.batch_stride ? absl::StrCat(" and batch_stride ", *array.batch_stride) : "",
               " needs ",
               reach == kSaturated ? "more than 64 bits can count" : absl::StrCat(reach));
}

absl::Status CheckIndexPart(const char* field, const Elements& indices, int64_t length,
                            absl::string_view rule) {
  if (!indices.empty() && !IsIndex(indices.dtype())) {
    return Error(reason::kDTypeMismatch, field, " is ", NameOf(indices.dtype()),
                 ", but indices are i32 or i64");
  }
  if (indices.size() == length) return absl::OkStatus();
  return Error(reason::kWrongLength, field, " has ", indices.size(), " elements, but needs ",
               length, ": ", rule);
}

absl::Status CheckValueCount(const Array& array) {
  const int64_t values = array.values.size();
  const int64_t in_all =
      array.batch_stride == 0 ? SaturatingProduct(values, array.items()) : values;
  if (in_all > kMaxExtent) {
    return Error(reason::kTooLarge, "values has ", values, " elements",
                 in_all == values ? "" : " for each item", ", but a matrix has at most ",
                 kMaxExtent, " entries");
  }
  if (values % array.block_size() == 0) return absl::OkStatus();
  return Error(reason::kWrongLength, "values has ", values, " elements, but one block takes ",
               array.block_size());
}

// How the entries are shared out among the items.
absl::Status CheckItemCounts(const Array& array, int64_t entries) {
  const int64_t items = array.held_items();
  if (!array.entries.empty() && std::ssize(array.entries) != items) {
    return Error(reason::kWrongLength, "entries has ", array.entries.size(),
                 " elements, but needs ", items, ": one for each item");
  }
  if (!array.batch_offsets.empty()) {
    return CheckIndexPart("batch_offsets", array.batch_offsets, items + 1,
                          "one for each item, and one more");
  }
  if (items == 0 ? entries == 0 : entries % items == 0) return absl::OkStatus();
  return Error(reason::kWrongLength, "values has ", entries, " entries, which ", items,
               " items cannot share equally; items of different sizes need batch_offsets");
}

absl::Status CheckSparseOutline(const Array& array) {
  using enum Format;
  const Format format = array.format;
  if (format == kBsr) RETURN_IF_ERROR(CheckBlockShape(array.block_shape, array.shape));
  RETURN_IF_ERROR(CheckValueCount(array));
  const int64_t entries = array.values.size() / array.block_size();
  const char* rule = format == kBsr ? "one for each block" : "one for each value";
  if (format != kCsc) {
    RETURN_IF_ERROR(CheckIndexPart("column_indices", array.column_indices, entries, rule));
  }
  if (format == kCsc || format == kCoo) {
    RETURN_IF_ERROR(CheckIndexPart("row_indices", array.row_indices, entries, rule));
  }
  RETURN_IF_ERROR(CheckIndexPart("offsets", array.offsets,
                                 OffsetsPerItem(array) * array.held_items(),
                                 absl::StrCat("one for each ", format == kCsc ? "column" : "row",
                                              format == kBsr ? " of blocks" : "", ", and one more",
                                              array.batch ? ", in each item" : "")));
  return CheckItemCounts(array, entries);
}

absl::Status CheckGroupedOutline(const Array& array) {
  const Grouping grouping = GroupingOf(array);
  RETURN_IF_ERROR(CheckGrouping(grouping));
  if (!array.meta.empty() && array.meta.dtype() != DType::kI8) {
    return Error(reason::kDTypeMismatch, "meta is ", NameOf(array.meta.dtype()),
                 ", but must be its bytes, as i8");
  }
  const auto check_length = [&](const char* field, const Elements& part, int64_t per_row) {
    if (part.size() == grouping.rows * per_row) return absl::OkStatus();
    return Error(reason::kWrongLength, field, " has ", part.size(), " elements, but needs ",
                 grouping.rows * per_row, ": ", per_row, " for each row of ",
                 ShapeText(array.shape), " in the ", NameOf(array.layout), " layout");
  };
  RETURN_IF_ERROR(check_length("values", array.values, grouping.values_per_row()));
  return check_length("meta", array.meta, grouping.meta_bytes_per_row());
}

absl::Status CheckCutlassGrouping(const Grouping& grouping) {
  if (grouping.dtype == DType::kF32 && grouping.width == 4) {
    return Error(reason::kDTypeMismatch, "layout is cutlass, which holds f32 as 1:2, not as 2:4");
  }
  // Words come in pairs, and each byte of one has the codes of two groups.
  const int columns = 2 * grouping.word_bytes() * 2 * grouping.width;
  if (grouping.rows % grouping.interleaved_rows() == 0 && grouping.columns % columns == 0) {
    return absl::OkStatus();
  }
  return Error(reason::kInvalidShape, "layout is cutlass, which for ", NameOf(grouping.dtype),
               " needs a multiple of ", grouping.interleaved_rows(), " rows and of ", columns,
               " columns, but the shape is ", ShapeText({grouping.rows, grouping.columns}));
}

absl::Status CheckBitmaskGrouping(const Grouping& grouping) {
  if (grouping.width == 2) {
    return Error(reason::kInvalidField, "layout is bitmask, which holds 2:4, not 1:2");
  }
  if (grouping.columns % 4 == 0) return absl::OkStatus();
  return Error(reason::kInvalidShape,
               "layout is bitmask, which needs a multiple of 4 columns, but the shape is ",
               ShapeText({grouping.rows, grouping.columns}));
}

}  // namespace

absl::Status CheckGrouping(const Grouping& grouping) {
  using enum DType;
  const DType dtype = grouping.dtype;
  const bool pairs = grouping.width == 2;
  const char* format = pairs ? "format is 1:2" : "format is 2:4";
  if (dtype != kF32 && (pairs || (dtype != kF16 && dtype != kBF16 && dtype != kI8))) {
    return Error(reason::kDTypeMismatch, format, ", which holds ",
                 pairs ? "f32" : "f16, bf16, i8 or f32", ", not ", NameOf(dtype));
  }
  const int64_t kept = grouping.rows * grouping.groups_per_row() * (grouping.width / 2);
  if (kept > kMaxExtent) {
    return Error(reason::kTooLarge, format, ", which keeps ", kept, " values of ",
                 ShapeText({grouping.rows, grouping.columns}), ", but a matrix has at most ",
                 kMaxExtent, " entries");
  }
  if (grouping.layout == GroupLayout::kCutlass) return CheckCutlassGrouping(grouping);
  if (grouping.layout == GroupLayout::kBitmask) return CheckBitmaskGrouping(grouping);
  return absl::OkStatus();
}

absl::Status CheckBlockShape(const std::vector<int64_t>& block_shape,
                             const std::vector<int64_t>& shape) {
  const auto is_extent = [](int64_t extent) { return extent >= 1 && extent <= kMaxExtent; };
  if (block_shape.size() != 2) {
    return Error(reason::kInvalidShape, "block_shape has ", block_shape.size(),
                 " extents, but a bsr array has 2");
  }
  if (!is_extent(block_shape[0]) || !is_extent(block_shape[1]) || shape[0] % block_shape[0] != 0 ||
      shape[1] % block_shape[1] != 0) {
    return Error(reason::kInvalidShape, "block_shape is ", ShapeText(block_shape),
                 ", but it must divide the shape, which is ", ShapeText(shape));
  }
  return absl::OkStatus();
}

absl::Status CheckOutline(const Array& array) {
  RETURN_IF_ERROR(CheckShape(array));
  RETURN_IF_ERROR(CheckNoStrayField(array));
  RETURN_IF_ERROR(CheckBatch(array));
  RETURN_IF_ERROR(CheckLabelsOfAxis("row_labels", array.row_labels, array.shape, 0));
  RETURN_IF_ERROR(CheckLabelsOfAxis("column_labels", array.column_labels, array.shape, 1));
  if (IsGrouped(array.format)) return CheckGroupedOutline(array);
  return array.format == Format::kDense ? CheckDenseOutline(array) : CheckSparseOutline(array);
}

}  // namespace sparsewire
