#include "proto/array_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "core/error.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

template <typename Core, typename Wire>
using Pairs = std::initializer_list<std::pair<Core, Wire>>;

// Encoding takes the first pair that matches, so an "unspecified" alias comes last.
constexpr Pairs<DType, v1::Dtype> kDTypePairs = {{DType::kF32, v1::DTYPE_F32},
                                                 {DType::kF64, v1::DTYPE_F64},
                                                 {DType::kI32, v1::DTYPE_I32},
                                                 {DType::kI64, v1::DTYPE_I64}};
constexpr Pairs<Format, v1::Format> kFormatPairs = {{Format::kDense, v1::FORMAT_DENSE},
                                                    {Format::kCoo, v1::FORMAT_COO},
                                                    {Format::kCsr, v1::FORMAT_CSR},
                                                    {Format::kDense, v1::FORMAT_UNSPECIFIED}};
constexpr Pairs<Op, v1::Op> kOpPairs = {
    {Op::kNone, v1::OP_NONE}, {Op::kTranspose, v1::OP_TRANSPOSE}, {Op::kNone, v1::OP_UNSPECIFIED}};

template <typename Core, typename Wire>
absl::StatusOr<Core> DecodeEnum(const char* field, Pairs<Core, Wire> pairs, Wire value) {
  for (const auto& [core, wire] : pairs) {
    if (wire == value) return core;
  }
  if (value == 0) return Error(reason::kInvalidField, field, " is not set");
  return Error(reason::kInvalidField, field, " is ", value, ", which this release does not know");
}

template <typename Core, typename Wire>
Wire EncodeEnum(Pairs<Core, Wire> pairs, Core value) {
  for (const auto& [core, wire] : pairs) {
    if (core == value) return wire;
  }
  return {};
}

struct Part {
  const char* field;
  Elements Array::*elements;
  const v1::Elements& (v1::Array::*get)() const;
  v1::Elements* (v1::Array::*set)();
};

constexpr std::array<Part, 4> kParts = {{
    {"values.", &Array::values, &v1::Array::values, &v1::Array::mutable_values},
    {"offsets.", &Array::offsets, &v1::Array::offsets, &v1::Array::mutable_offsets},
    {"row_indices.", &Array::row_indices, &v1::Array::row_indices, &v1::Array::mutable_row_indices},
    {"column_indices.", &Array::column_indices, &v1::Array::column_indices,
     &v1::Array::mutable_column_indices},
}};

template <typename T>
bool Fits(double number) {
  if constexpr (std::is_integral_v<T>) {
    const auto lowest = static_cast<double>(std::numeric_limits<T>::min());
    return number >= lowest && number < -lowest && std::trunc(number) == number;
  } else {
    return !std::isfinite(number) || std::isfinite(static_cast<T>(number));
  }
}

template <typename T>
absl::StatusOr<Elements> DecodeList(const google::protobuf::RepeatedField<double>& list) {
  std::vector<T> numbers(list.size());
  for (int i = 0; i < list.size(); ++i) {
    if (!Fits<T>(list[i])) {
      return Error(reason::kInvalidField, absl::StrFormat("list[%d] is %.16g, which %s cannot hold",
                                                          i, list[i], NameOf(kDTypeOf<T>)));
    }
    numbers[i] = static_cast<T>(list[i]);
  }
  return Elements::Own(std::move(numbers));
}

absl::StatusOr<Elements> DecodeElements(const v1::Elements& message, bool indices,
                                        std::span<const Buffer> payloads) {
  const bool implied = indices && !message.has_payload() && message.dtype() == 0;
  ASSIGN_OR_RETURN(const DType dtype, DecodeDType(implied ? v1::DTYPE_I64 : message.dtype()));
  if (!message.has_payload()) {
    return VisitDType(dtype, [&]<typename T>(T) { return DecodeList<T>(message.list()); });
  }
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

v1::Array EncodeWith(const Array& array,
                     absl::FunctionRef<void(const Elements&, v1::Elements&)> encode_numbers) {
  v1::Array message;
  message.set_format(EncodeEnum(kFormatPairs, array.format));
  message.mutable_shape()->Add(array.shape.begin(), array.shape.end());
  message.mutable_strides()->Add(array.strides.begin(), array.strides.end());
  for (const Part& part : kParts) {
    const Elements& elements = array.*part.elements;
    if (elements.empty() && part.elements != &Array::values) continue;
    v1::Elements& encoded = *(message.*part.set)();
    encoded.set_dtype(EncodeDType(elements.dtype()));
    encode_numbers(elements, encoded);
  }
  return message;
}

}  // namespace

absl::StatusOr<DType> DecodeDType(v1::Dtype dtype) {
  return DecodeEnum("dtype", kDTypePairs, dtype);
}
v1::Dtype EncodeDType(DType dtype) { return EncodeEnum(kDTypePairs, dtype); }

absl::StatusOr<Op> DecodeOp(v1::Op op) { return DecodeEnum("op", kOpPairs, op); }
v1::Op EncodeOp(Op op) { return EncodeEnum(kOpPairs, op); }

absl::StatusOr<Array> DecodeArray(const v1::Array& message, std::span<const Buffer> payloads) {
  Array array = {.shape = {message.shape().begin(), message.shape().end()},
                 .strides = {message.strides().begin(), message.strides().end()}};
  ASSIGN_OR_RETURN(array.format, DecodeEnum("format", kFormatPairs, message.format()));
  for (const Part& part : kParts) {
    absl::StatusOr<Elements> elements =
        DecodeElements((message.*part.get)(), part.elements != &Array::values, payloads);
    RETURN_IF_ERROR(Prefixed(part.field, elements.status()));
    array.*part.elements = *std::move(elements);
  }
  return array;
}

v1::Array EncodeArray(const Array& array, std::vector<Elements>& payloads) {
  return EncodeWith(array, [&](const Elements& elements, v1::Elements& message) {
    message.set_payload(payloads.size());
    payloads.push_back(elements);
  });
}

v1::Array EncodeArrayAsLists(const Array& array) {
  return EncodeWith(array, [](const Elements& elements, v1::Elements& message) {
    VisitDType(elements.dtype(), [&]<typename T>(T) {
      for (T number : elements.As<T>()) message.add_list(static_cast<double>(number));
    });
  });
}

int64_t MostElements(int64_t message_bytes, DType dtype, bool as_lists) {
  constexpr int64_t kOtherFieldsBytes = 256;
  const int64_t room = as_lists ? std::min(message_bytes, kLargestHeader) : message_bytes;
  return (room - kOtherFieldsBytes) / SizeOf(as_lists ? DType::kF64 : dtype);
}

}  // namespace sparsewire
