#include "core/array.h"

#include <utility>

#include "absl/strings/str_join.h"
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
                 NameOf(array.format), " array has ", dense ? "1 or 2" : "2");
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

absl::Status CheckAbsent(const char* field, bool absent, Format format) {
  if (absent) return absl::OkStatus();
  return Error(reason::kInvalidField, field, " is set, but a ", NameOf(format), " array has none");
}

absl::Status CheckIndexPart(const char* field, const Elements& indices, int64_t length,
                            const char* rule) {
  if (!indices.empty() && !IsIndex(indices.dtype())) {
    return Error(reason::kDTypeMismatch, field, " is ", NameOf(indices.dtype()),
                 ", but indices are i32 or i64");
  }
  if (indices.size() != length) {
    return Error(reason::kWrongLength, field, " has ", indices.size(), " elements, but needs ",
                 length, ": ", rule);
  }
  return absl::OkStatus();
}

absl::Status CheckDenseOutline(const Array& array) {
  RETURN_IF_ERROR(CheckAbsent("column_indices", array.column_indices.empty(), array.format));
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
  const int64_t reach = LayoutOf(array).reach();
  if (array.strides.empty() ? array.values.size() != reach : array.values.size() < reach) {
    return Error(reason::kWrongLength, "values has ", array.values.size(), " elements, but shape ",
                 ShapeText(array.shape),
                 array.strides.empty() ? "" : " with strides " + absl::StrJoin(array.strides, ", "),
                 " needs ",
                 reach == kSaturated ? "more than 64 bits can count" : absl::StrCat(reach));
  }
  return absl::OkStatus();
}

absl::Status CheckSparseOutline(const Array& array) {
  RETURN_IF_ERROR(CheckAbsent("strides", array.strides.empty(), array.format));
  const int64_t entries = array.values.size();
  if (entries > kMaxExtent) {
    return Error(reason::kTooLarge, "values has ", entries, " elements, but a matrix has at most ",
                 kMaxExtent, " entries");
  }
  RETURN_IF_ERROR(
      CheckIndexPart("column_indices", array.column_indices, entries, "one for each value"));
  return array.format == Format::kCoo
             ? CheckIndexPart("row_indices", array.row_indices, entries, "one for each value")
             : CheckIndexPart("offsets", array.offsets, array.shape[0] + 1,
                              "one for each row, and one more");
}

}  // namespace

const char* NameOf(Format format) {
  switch (format) {
    case Format::kDense:
      return "dense";
    case Format::kCoo:
      return "coo";
    case Format::kCsr:
      return "csr";
  }
  __builtin_unreachable();
}

Array CsrArray(int64_t rows, int64_t columns, Elements offsets, Elements column_indices,
               Elements values) {
  return {.format = Format::kCsr,
          .shape = {rows, columns},
          .values = std::move(values),
          .offsets = std::move(offsets),
          .column_indices = std::move(column_indices)};
}

Array CooArray(int64_t rows, int64_t columns, Elements row_indices, Elements column_indices,
               Elements values) {
  return {.format = Format::kCoo,
          .shape = {rows, columns},
          .values = std::move(values),
          .row_indices = std::move(row_indices),
          .column_indices = std::move(column_indices)};
}

absl::Status CheckOutline(const Array& array) {
  const Format format = array.format;
  RETURN_IF_ERROR(CheckShape(array));
  RETURN_IF_ERROR(CheckAbsent("offsets", format == Format::kCsr || array.offsets.empty(), format));
  RETURN_IF_ERROR(
      CheckAbsent("row_indices", format == Format::kCoo || array.row_indices.empty(), format));
  return format == Format::kDense ? CheckDenseOutline(array) : CheckSparseOutline(array);
}

std::string ShapeText(const std::vector<int64_t>& shape) { return absl::StrJoin(shape, " x "); }

}  // namespace sparsewire
