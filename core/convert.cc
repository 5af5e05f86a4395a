#include "core/convert.h"

#include <algorithm>
#include <utility>

#include "core/arrangements.h"
#include "core/blocking.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/unstack.h"

namespace sparsewire {
namespace {

// The result with nothing in its parts.
Array Blank(const Outline& source, const Conversion& conversion) {
  const Format format = conversion.format.value_or(KeptFormat(source.format));
  return {.format = format,
          .shape = format == Format::kDense ? source.shape
                                            : std::vector{source.rows(), source.columns()},
          .values = {conversion.dtype.value_or(source.dtype), {}},
          .block_shape = conversion.block_shape,
          .batch = source.batch,
          .layout = conversion.layout};
}

// `entries` counts those of all items, before any capacity is applied.
int64_t BytesOf(const Array& blank, const Conversion& conversion, int64_t entries) {
  if (blank.format == Format::kDense) {
    return SaturatingProduct(Outline::Of(blank).size(), SizeOf(blank.dtype()));
  }
  if (IsGrouped(blank.format)) {
    const Grouping grouping = GroupingOf(blank);
    return grouping.value_count() * SizeOf(blank.dtype()) + grouping.meta_bytes();
  }
  const int64_t index = SizeOf(conversion.index_dtype);
  const int64_t entry = SaturatingSum(SaturatingProduct(blank.block_size(), SizeOf(blank.dtype())),
                                      blank.format == Format::kCoo ? 2 * index : index);
  if (conversion.capacity) {
    // Blocks are filled before any are cut off, so all of them count.
    entries =
        std::max(*conversion.capacity * blank.items(), blank.format == Format::kBsr ? entries : 0);
  }
  // An item of a batch also has its place in batch_offsets, or its count in entries.
  const int64_t per_item = OffsetsPerItem(blank) * index + (blank.batch ? SizeOf(DType::kI64) : 0);
  return SaturatingSum(per_item * blank.items(), SaturatingProduct(entries, entry));
}

absl::Status CheckOptionsApply(const Conversion& conversion, Format format) {
  const char* stray = nullptr;
  if (!conversion.block_shape.empty() && format != Format::kBsr) stray = "block_shape";
  if (conversion.capacity && (format == Format::kDense || IsGrouped(format))) stray = "capacity";
  if (conversion.layout != GroupLayout::kPlain && !IsGrouped(format)) stray = "layout";
  if (stray != nullptr) {
    return Error(reason::kInvalidField, stray, " is set, but a ", NameOf(format),
                 " array has none");
  }
  if (conversion.truncate && !conversion.capacity) {
    return Error(reason::kInvalidField, "truncate is set, but capacity is not");
  }
  return absl::OkStatus();
}

absl::StatusOr<Array> WithDType(Array array, DType dtype) {
  absl::StatusOr<Elements> values = CastElements(array.values, dtype);
  RETURN_IF_ERROR(Prefixed("values", values.status()));
  array.values = *std::move(values);
  return array;
}

absl::StatusOr<CanonicalCsr> SparseForm(const Canonical& source, const Conversion& conversion,
                                        DType dtype, const Recoder& recoder) {
  if (source.csr() != nullptr && dtype == source.outline().dtype && !conversion.drop_zeros) {
    return *source.csr();
  }
  // A dense array's entries are its non-zeros before the cast, which only drop_zeros changes.
  Array array = source.parts();
  if (source.csr() == nullptr && IsValue(array.dtype())) {
    ASSIGN_OR_RETURN(CanonicalCsr entries, source.ToCsr(recoder));
    if (dtype == array.dtype() && source.dense() != nullptr) return entries;
    array = entries.array();
  }
  ASSIGN_OR_RETURN(array, WithDType(std::move(array), dtype));
  if (conversion.drop_zeros && array.format == Format::kCsr) array = DropZeros(array);
  return CanonicalCsr::From(array, recoder);
}

// `result` is blank and dense.
absl::StatusOr<Array> DenseForm(const Canonical& source, Array result, const Recoder& recoder) {
  const DType dtype = result.dtype();
  if (source.dense() != nullptr) return WithDType(source.parts(), dtype);
  if (source.two_four() != nullptr) {
    ASSIGN_OR_RETURN(result.values, recoder.Unpack(source.parts()));
  } else {
    // The cast comes first where it can, since there are fewer entries than elements.
    ASSIGN_OR_RETURN(const Array csr,
                     WithDType(source.parts(), IsValue(dtype) ? dtype : source.outline().dtype));
    ASSIGN_OR_RETURN(result.values, recoder.ToDense(csr));
  }
  return WithDType(std::move(result), dtype);
}

absl::StatusOr<Array> GroupedForm(const Canonical& source, const Array& blank,
                                  const Recoder& recoder) {
  if (Outline::Of(blank) == source.outline() && blank.layout == GroupLayout::kPlain) {
    return source.parts();
  }
  ASSIGN_OR_RETURN(const Array dense,
                   DenseForm(source, {.shape = blank.shape, .values = blank.values}, recoder));
  ASSIGN_OR_RETURN(Grouped grouped, ToGrouped(Dense::From(dense)->view(), GroupingOf(blank),
                                              Pruning::kNone, recoder));
  return std::move(grouped.array);
}

// The items' lines, stacked as CSR: their rows, their columns for CSC, or their rows of blocks.
absl::StatusOr<Array> LinesOf(const CanonicalCsr& csr, const Array& blank, const Recoder& recoder,
                              const std::function<absl::Status(int64_t entries)>& admit) {
  if (blank.format == Format::kBsr) {
    Array blocks = FindBlocks(csr, blank.block_shape);
    RETURN_IF_ERROR(admit(blocks.column_indices.size()));
    RETURN_IF_ERROR(FillBlocks(csr, blocks));
    return blocks;
  }
  RETURN_IF_ERROR(admit(csr.entries()));
  if (blank.format != Format::kCsc || blank.items() == 0) return csr.array();
  ASSIGN_OR_RETURN(const CanonicalCsr joined,
                   blank.batch ? SideBySide(csr, Outline::Of(blank)) : csr);
  return recoder.Transpose(joined.array());
}

}  // namespace

absl::StatusOr<int64_t> CheckConversion(const Outline& source, const Conversion& conversion) {
  const Array blank = Blank(source, conversion);
  RETURN_IF_ERROR(CheckOptionsApply(conversion, blank.format));
  if (blank.format == Format::kBsr)
    RETURN_IF_ERROR(CheckBlockShape(blank.block_shape, blank.shape));
  if (IsGrouped(blank.format)) {
    if (blank.batch) {
      return Error(reason::kInvalidShape, "format is ", NameOf(blank.format),
                   ", which holds one matrix, but the source is a batch");
    }
    RETURN_IF_ERROR(CheckGrouping(GroupingOf(blank)));
  }
  if (blank.format != Format::kDense && !IsValue(blank.dtype())) {
    return Error(reason::kDTypeMismatch, "dtype is ", NameOf(blank.dtype()),
                 ", which a sparse array cannot hold");
  }
  if (!IsIndex(conversion.index_dtype)) {
    return Error(reason::kDTypeMismatch, "index_dtype is ", NameOf(conversion.index_dtype),
                 ", but indices are i32 or i64");
  }
  const int64_t capacity = conversion.capacity.value_or(0);
  if (capacity < 0 || SaturatingProduct(capacity, blank.block_size(),
                                        std::max<int64_t>(blank.items(), 1)) > kMaxExtent) {
    return Error(capacity < 0 ? reason::kInvalidField : reason::kTooLarge, "capacity is ", capacity,
                 ", but all items together have room for 0 to ", kMaxExtent, " values");
  }
  return BytesOf(blank, conversion, 0);
}

absl::StatusOr<Array> Convert(const Canonical& source, const Conversion& conversion,
                              const Recoder& recoder, const ResultGuard& guard) {
  RETURN_IF_ERROR(CheckConversion(source.outline(), conversion).status());
  Array result = Blank(source.outline(), conversion);
  const auto admit = [&](int64_t entries) {
    return guard ? guard(BytesOf(result, conversion, entries)) : absl::OkStatus();
  };
  if (result.format == Format::kDense || IsGrouped(result.format)) {
    RETURN_IF_ERROR(admit(0));
    ASSIGN_OR_RETURN(result, IsGrouped(result.format) ? GroupedForm(source, result, recoder)
                                                      : DenseForm(source, result, recoder));
    return source.labels().On(std::move(result));
  }
  ASSIGN_OR_RETURN(const CanonicalCsr csr, SparseForm(source, conversion, result.dtype(), recoder));
  ASSIGN_OR_RETURN(const Array lines, LinesOf(csr, result, recoder, admit));
  RETURN_IF_ERROR(Unstack(lines, conversion, result));
  return source.labels().On(std::move(result));
}

}  // namespace sparsewire
