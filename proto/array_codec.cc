#include "proto/array_codec.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/cast.h"
#include "core/error.h"
#include "proto/enum_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

constexpr EnumPairs<DType, v1::Dtype> kDTypePairs = {
    {DType::kF32, v1::DTYPE_F32}, {DType::kF64, v1::DTYPE_F64},   {DType::kI32, v1::DTYPE_I32},
    {DType::kI64, v1::DTYPE_I64}, {DType::kF16, v1::DTYPE_F16},   {DType::kBF16, v1::DTYPE_BF16},
    {DType::kC64, v1::DTYPE_C64}, {DType::kC128, v1::DTYPE_C128}, {DType::kI8, v1::DTYPE_I8}};
constexpr EnumPairs<Format, v1::Format> kFormatPairs = {
    {Format::kDense, v1::FORMAT_DENSE},    {Format::kCoo, v1::FORMAT_COO},
    {Format::kCsr, v1::FORMAT_CSR},        {Format::kCsc, v1::FORMAT_CSC},
    {Format::kBsr, v1::FORMAT_BSR},        {Format::kTwoFour, v1::FORMAT_TWO_FOUR},
    {Format::kOneTwo, v1::FORMAT_ONE_TWO}, {Format::kDense, v1::FORMAT_UNSPECIFIED}};
// Plain goes as unspecified, so that an array of another format says nothing of layouts.
constexpr EnumPairs<GroupLayout, v1::Layout> kLayoutPairs = {
    {GroupLayout::kPlain, v1::LAYOUT_UNSPECIFIED},
    {GroupLayout::kPlain, v1::LAYOUT_PLAIN},
    {GroupLayout::kCutlass, v1::LAYOUT_CUTLASS},
    {GroupLayout::kBitmask, v1::LAYOUT_BITMASK},
    {GroupLayout::kDense, v1::LAYOUT_DENSE}};
constexpr EnumPairs<Pruning, v1::Pruning> kPruningPairs = {
    {Pruning::kNone, v1::PRUNING_UNSPECIFIED},
    {Pruning::kPosition, v1::PRUNING_POSITION},
    {Pruning::kMagnitude, v1::PRUNING_MAGNITUDE}};
constexpr EnumPairs<Op, v1::Op> kOpPairs = {{Op::kNone, v1::OP_NONE},
                                            {Op::kTranspose, v1::OP_TRANSPOSE},
                                            {Op::kAdjoint, v1::OP_ADJOINT},
                                            {Op::kNone, v1::OP_UNSPECIFIED}};

struct Part {
  const char* field;
  Elements Array::*elements;
  const v1::Elements& (v1::Array::*get)() const;
  v1::Elements* (v1::Array::*set)();
  v1::Dtype of_a_list = v1::DTYPE_I64;  // If the list states none.
};

// Values come last, as in a version's hash, which a server can then work out as a Put arrives.
constexpr std::array<Part, 6> kParts = {{
    {"offsets.", &Array::offsets, &v1::Array::offsets, &v1::Array::mutable_offsets},
    {"row_indices.", &Array::row_indices, &v1::Array::row_indices, &v1::Array::mutable_row_indices},
    {"column_indices.", &Array::column_indices, &v1::Array::column_indices,
     &v1::Array::mutable_column_indices},
    {"batch_offsets.", &Array::batch_offsets, &v1::Array::batch_offsets,
     &v1::Array::mutable_batch_offsets},
    {"meta.", &Array::meta, &v1::Array::meta, &v1::Array::mutable_meta, v1::DTYPE_I8},
    {"values.", &Array::values, &v1::Array::values, &v1::Array::mutable_values,
     v1::DTYPE_UNSPECIFIED},
}};

DType ListDType(DType dtype) { return IsComplex(dtype) ? DType::kC128 : DType::kF64; }

absl::StatusOr<Elements> DecodeList(const google::protobuf::RepeatedField<double>& list,
                                    DType dtype) {
  if (IsComplex(dtype) && list.size() % 2 != 0) {
    return Error(reason::kWrongLength, "list has ", list.size(), " numbers, but one ",
                 NameOf(dtype), " takes 2");
  }
  const Elements numbers(ListDType(dtype), CopyOf(Elements::Borrow(list)).buffer());
  absl::StatusOr<Elements> cast = CastElements(numbers, dtype);
  if (cast.ok()) return cast;
  return Error(reason::kInvalidField, "list", cast.status().message());
}

absl::StatusOr<Elements> DecodeElements(const v1::Elements& message, v1::Dtype of_a_list,
                                        std::span<const Buffer> payloads) {
  const bool implied = !message.has_payload() && message.dtype() == 0;
  ASSIGN_OR_RETURN(const DType dtype, DecodeDType(implied ? of_a_list : message.dtype()));
  if (!message.has_payload()) return DecodeList(message.list(), dtype);
  if (!message.list().empty()) {
    return Error(reason::kInvalidField, "payload and list are both set, but only one may be");
  }
  if (message.payload() >= payloads.size()) {
    return Error(reason::kInvalidField, "payload is ", message.payload(), ", but the message has ",
                 payloads.size(), " payloads, counted from 0");
  }
  const Buffer& payload = payloads[message.payload()];
  if (payload.size() % SizeOf(dtype) != 0) {
    return Error(reason::kWrongLength, "payload has ", payload.size(), " bytes, but one ",
                 NameOf(dtype), " takes ", SizeOf(dtype));
  }
  return Elements(dtype, payload);
}

void AddPayload(const Elements& elements, v1::Elements& message, std::vector<Elements>& payloads) {
  message.set_dtype(EncodeDType(elements.dtype()));
  message.set_payload(payloads.size());
  payloads.push_back(elements);
}

v1::Array EncodeWith(const Array& array,
                     absl::FunctionRef<void(const Elements&, v1::Elements&)> encode_numbers,
                     absl::FunctionRef<v1::Labels(const Labels&)> encode_labels) {
  v1::Array message;
  message.set_format(EncodeFormat(array.format));
  message.mutable_shape()->Add(array.shape.begin(), array.shape.end());
  message.mutable_strides()->Add(array.strides.begin(), array.strides.end());
  message.mutable_block_shape()->Add(array.block_shape.begin(), array.block_shape.end());
  message.mutable_entries()->Add(array.entries.begin(), array.entries.end());
  message.set_padded(array.padded);
  message.set_layout(EncodeEnum(kLayoutPairs, array.layout));
  if (array.batch) message.set_batch(*array.batch);
  if (array.batch_stride) message.set_batch_stride(*array.batch_stride);
  for (const Part& part : kParts) {
    const Elements& elements = array.*part.elements;
    if (elements.empty() && part.elements != &Array::values) continue;
    encode_numbers(elements, *(message.*part.set)());
  }
  if (array.row_labels) *message.mutable_row_labels() = encode_labels(*array.row_labels);
  if (array.column_labels) *message.mutable_column_labels() = encode_labels(*array.column_labels);
  return message;
}

void AddList(const Elements& elements, v1::Elements& message) {
  message.set_dtype(EncodeDType(elements.dtype()));
  const Elements wide = *CastElements(elements, ListDType(elements.dtype()));
  const std::span<const double> numbers(wide.As<double>().data(), wide.bytes() / sizeof(double));
  message.mutable_list()->Add(numbers.begin(), numbers.end());
}

}  // namespace

absl::StatusOr<DType> DecodeDType(v1::Dtype dtype) {
  return DecodeEnum("dtype", kDTypePairs, dtype);
}
v1::Dtype EncodeDType(DType dtype) { return EncodeEnum(kDTypePairs, dtype); }

absl::StatusOr<Format> DecodeFormat(v1::Format format) {
  return DecodeEnum("format", kFormatPairs, format);
}
v1::Format EncodeFormat(Format format) { return EncodeEnum(kFormatPairs, format); }

absl::StatusOr<Conversion> DecodeConversion(const v1::Conversion& message) {
  Conversion conversion = {
      .drop_zeros = message.drop_zeros(),
      .block_shape = {message.block_shape().begin(), message.block_shape().end()},
      .truncate = message.truncate()};
  if (message.format() != v1::FORMAT_UNSPECIFIED) {
    ASSIGN_OR_RETURN(conversion.format, DecodeFormat(message.format()));
  }
  if (message.dtype() != v1::DTYPE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(conversion.dtype, DecodeDType(message.dtype()));
  }
  if (message.index_dtype() != v1::DTYPE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(conversion.index_dtype,
                     DecodeEnum("index_dtype", kDTypePairs, message.index_dtype()));
  }
  if (message.has_capacity()) conversion.capacity = message.capacity();
  ASSIGN_OR_RETURN(conversion.layout, DecodeEnum("layout", kLayoutPairs, message.layout()));
  return conversion;
}

v1::Conversion EncodeConversion(const Conversion& conversion) {
  v1::Conversion message;
  if (conversion.format) message.set_format(EncodeFormat(*conversion.format));
  if (conversion.dtype) message.set_dtype(EncodeDType(*conversion.dtype));
  message.set_drop_zeros(conversion.drop_zeros);
  message.set_index_dtype(EncodeDType(conversion.index_dtype));
  message.mutable_block_shape()->Add(conversion.block_shape.begin(), conversion.block_shape.end());
  if (conversion.capacity) message.set_capacity(*conversion.capacity);
  message.set_truncate(conversion.truncate);
  message.set_layout(EncodeEnum(kLayoutPairs, conversion.layout));
  return message;
}

absl::StatusOr<Compression> DecodeCompression(const v1::Compression& message) {
  Compression compression;
  if (message.has_threshold()) compression.threshold = message.threshold();
  if (message.has_top_n()) compression.top_n = message.top_n();
  if (message.format() != v1::FORMAT_UNSPECIFIED) {
    ASSIGN_OR_RETURN(compression.format, DecodeFormat(message.format()));
  }
  ASSIGN_OR_RETURN(compression.layout, DecodeEnum("layout", kLayoutPairs, message.layout()));
  ASSIGN_OR_RETURN(compression.prune, DecodeEnum("prune", kPruningPairs, message.prune()));
  return compression;
}

v1::Compression EncodeCompression(const Compression& compression) {
  v1::Compression message;
  if (compression.threshold) message.set_threshold(*compression.threshold);
  if (compression.top_n) message.set_top_n(*compression.top_n);
  if (compression.format) message.set_format(EncodeFormat(*compression.format));
  message.set_layout(EncodeEnum(kLayoutPairs, compression.layout));
  message.set_prune(EncodeEnum(kPruningPairs, compression.prune));
  return message;
}

CompressionReport DecodeReport(const v1::CompressionReport& message) {
  return {.entries_before = message.entries_before(),
          .entries_after = message.entries_after(),
          .bytes_before = message.bytes_before(),
          .bytes_after = message.bytes_after(),
          .relative_error = message.relative_error(),
          .largest_dropped = message.largest_dropped()};
}

v1::CompressionReport EncodeReport(const CompressionReport& report) {
  v1::CompressionReport message;
  message.set_entries_before(report.entries_before);
  message.set_entries_after(report.entries_after);
  message.set_bytes_before(report.bytes_before);
  message.set_bytes_after(report.bytes_after);
  message.set_relative_error(report.relative_error);
  message.set_largest_dropped(report.largest_dropped);
  return message;
}

absl::StatusOr<Op> DecodeOp(v1::Op op) { return DecodeEnum("op", kOpPairs, op); }
v1::Op EncodeOp(Op op) { return EncodeEnum(kOpPairs, op); }

absl::StatusOr<Array> DecodeArray(const v1::Array& message, std::span<const Buffer> payloads) {
  Array array = {.shape = {message.shape().begin(), message.shape().end()},
                 .strides = {message.strides().begin(), message.strides().end()},
                 .block_shape = {message.block_shape().begin(), message.block_shape().end()},
                 .entries = {message.entries().begin(), message.entries().end()},
                 .padded = message.padded()};
  if (message.has_batch()) array.batch = message.batch();
  if (message.has_batch_stride()) array.batch_stride = message.batch_stride();
  ASSIGN_OR_RETURN(array.format, DecodeFormat(message.format()));
  ASSIGN_OR_RETURN(array.layout, DecodeEnum("layout", kLayoutPairs, message.layout()));
  for (const Part& part : kParts) {
    absl::StatusOr<Elements> elements =
        DecodeElements((message.*part.get)(), part.of_a_list, payloads);
    RETURN_IF_ERROR(Prefixed(part.field, elements.status()));
    array.*part.elements = *std::move(elements);
  }
  if (message.has_row_labels()) {
    ASSIGN_OR_RETURN(array.row_labels,
                     Prefixed("row_labels.", DecodeLabels(message.row_labels(), payloads)));
  }
  if (message.has_column_labels()) {
    ASSIGN_OR_RETURN(array.column_labels,
                     Prefixed("column_labels.", DecodeLabels(message.column_labels(), payloads)));
  }
  return array;
}

v1::Array EncodeArray(const Array& array, std::vector<Elements>& payloads) {
  return EncodeWith(
      array,
      [&](const Elements& part, v1::Elements& message) { AddPayload(part, message, payloads); },
      [&](const Labels& labels) { return EncodeLabels(labels, payloads); });
}

v1::Array EncodeArrayAsLists(const Array& array) {
  return EncodeWith(array, AddList, EncodeLabelsAsLists);
}

absl::StatusOr<Labels> DecodeLabels(const v1::Labels& message, std::span<const Buffer> payloads) {
  const std::array ways = {!message.integers().empty(), !message.texts().empty(),
                           message.has_values() || message.has_offsets()};
  if (std::ranges::count(ways, true) > 1) {
    return Error(reason::kInvalidField, "integers, texts and values exclude each other");
  }
  if (ways[1]) return Labels::OfTexts({message.texts().begin(), message.texts().end()});
  if (!ways[2]) return Labels::OfIntegers({message.integers().begin(), message.integers().end()});
  Labels labels;
  const v1::Dtype usual = message.has_offsets() ? v1::DTYPE_I8 : v1::DTYPE_I64;
  ASSIGN_OR_RETURN(labels.values,
                   Prefixed("values.", DecodeElements(message.values(), usual, payloads)));
  ASSIGN_OR_RETURN(labels.offsets, Prefixed("offsets.", DecodeElements(message.offsets(),
                                                                       v1::DTYPE_I64, payloads)));
  if (labels.offsets.empty() && !message.values().list().empty()) {
    return Error(reason::kInvalidField, "values.list would round a long integer; use integers");
  }
  return labels;
}

v1::Labels EncodeLabels(const Labels& labels, std::vector<Elements>& payloads) {
  v1::Labels message;
  AddPayload(labels.values, *message.mutable_values(), payloads);
  if (!labels.offsets.empty()) AddPayload(labels.offsets, *message.mutable_offsets(), payloads);
  return message;
}

v1::Labels EncodeLabelsAsLists(const Labels& checked) {
  v1::Labels message;
  for (int64_t at = 0; at < checked.size(); ++at) {
    checked.kind() == LabelKind::kText ? message.add_texts(checked.ToString(at))
                                       : message.add_integers(checked.integer(at));
  }
  return message;
}

int64_t BytesAsLists(const Labels& labels) {
  constexpr int64_t kLongestVarint = 10;
  return labels.size() * kLongestVarint +
         (labels.kind() == LabelKind::kText ? labels.values.size() : 0);
}

int64_t MostElements(int64_t message_bytes, DType dtype, bool as_lists) {
  constexpr int64_t kOtherFieldsBytes = 256;
  const int64_t room = as_lists ? std::min(message_bytes, kLargestHeader) : message_bytes;
  return (room - kOtherFieldsBytes) / SizeOf(as_lists ? ListDType(dtype) : dtype);
}

}  // namespace sparsewire
