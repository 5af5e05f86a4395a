#include "proto/array_codec.h"

#include <google/protobuf/text_format.h>

#include <cmath>
#include <string>
#include <vector>

#include "proto/wire.h"
#include "sparsewire/v1/compute.pb.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::IsNan;

absl::StatusOr<Array> Decode(const std::string& text, const std::vector<Buffer>& payloads = {}) {
  v1::Array message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return DecodeArray(message, payloads);
}

std::vector<Array> ArraysOfEveryKind() {
  std::vector<Array> arrays;
  for (DType dtype : kDTypes) {
    arrays.push_back(Coo(3, 4, {{2, 3, 0.1}, {0, 1, -7}, {0, 1, 0}}, dtype));
    arrays.push_back(Coo(3, 0, {}, dtype));
    if (IsValue(dtype)) arrays.push_back(Sparse({{1, 0, 2}, {0, 0, 0}}, dtype).array());
    arrays.push_back(RandomDense({2, 3, 0, 5}, dtype, 1).array());
    arrays.push_back(
        {.shape = {2}, .values = Numbers(dtype, {IsInteger(dtype) ? -128 : INFINITY, 1e-30})});
    Array blocks = CsrArray(2, 2, Numbers(DType::kI32, {0, 1, 0, 0}), Numbers(DType::kI64, {0, 0}),
                            Numbers(dtype, {1, 2, 3, 4, 0, 0, 0, 0}));
    blocks.format = Format::kBsr;
    blocks.block_shape = {2, 2};
    blocks.entries = {1, 0};
    blocks.padded = true;
    blocks.batch = 2;
    blocks.batch_offsets = Numbers(DType::kI32, {0, 1, 2});
    arrays.push_back(blocks);
    arrays.push_back({.shape = {1}, .values = Numbers(dtype, {5}), .batch = 0, .batch_stride = 0});
  }
  return arrays;
}

void ExpectSame(const Array& actual, const Array& expected) {
  EXPECT_EQ(actual.format, expected.format);
  EXPECT_EQ(actual.shape, expected.shape);
  EXPECT_EQ(actual.strides, expected.strides);
  EXPECT_EQ(actual.dtype(), expected.dtype());
  EXPECT_EQ(actual.block_shape, expected.block_shape);
  EXPECT_EQ(actual.entries, expected.entries);
  EXPECT_EQ(actual.padded, expected.padded);
  EXPECT_EQ(actual.batch, expected.batch);
  EXPECT_EQ(actual.batch_stride, expected.batch_stride);
  const auto bytes = [](const Elements& part) {
    return std::vector(part.data(), part.data() + part.bytes());
  };
  for (auto part : {&Array::values, &Array::offsets, &Array::row_indices, &Array::column_indices,
                    &Array::batch_offsets}) {
    EXPECT_EQ(bytes(actual.*part), bytes(expected.*part));
  }
}

TEST(ArrayCodec, CarriesEveryKindOfArrayAsPayloads) {
  for (const Array& array : ArraysOfEveryKind()) {
    std::vector<Elements> payloads = {Numbers(DType::kF32, {9})};  // Some other array's.
    v1::MultiplyResponse sent;
    *sent.mutable_y() = EncodeArray(array, payloads);
    v1::MultiplyResponse received;
    const auto cords = Must(ParseMessage(SerializeMessage(sent, payloads), received));
    ExpectSame(Must(DecodeArray(received.y(), GatherPayloads(cords))), array);
  }
}

TEST(ArrayCodec, CarriesEveryKindOfArrayAsLists) {
  for (const Array& array : ArraysOfEveryKind()) {
    ExpectSame(Must(DecodeArray(EncodeArrayAsLists(array), {})), array);
  }
}

TEST(ArrayCodec, SharesPayloadsBothWays) {
  const Elements values = Numbers(DType::kF64, {1, 2});
  std::vector<Elements> payloads;
  const v1::Array message = EncodeArray({.shape = {2}, .values = values}, payloads);
  EXPECT_EQ(payloads.at(0).data(), values.data());
  EXPECT_EQ(Must(DecodeArray(message, {{values.buffer()}})).values.data(), values.data());
}

TEST(DecodeArray, ReadsAnUnsetFormatAsDenseAndAListOfIndicesAsI64) {
  EXPECT_EQ(Must(Decode("values {dtype: DTYPE_F32}")).format, Format::kDense);
  const Array array = Must(Decode("values {dtype: DTYPE_F32} offsets {list: [0, 4294967301]}"));
  EXPECT_THAT(array.offsets.As<int64_t>(), ElementsAre(0, 4294967301));
}

TEST(DecodeArray, TakesListedNumbersUpToTheEdgesOfTheirDType) {
  EXPECT_THAT(ToDoubles(Must(Decode("values {dtype: DTYPE_F32 list: [nan, -inf, 0.1]}")).values),
              ElementsAre(IsNan(), -INFINITY, 0.1F));
  EXPECT_THAT(
      ToDoubles(Must(Decode("values {dtype: DTYPE_I32 list: [-2147483648, 2147483647]}")).values),
      ElementsAre(INT32_MIN, INT32_MAX));
}

TEST(DecodeArray, RefusesAListedNumberThatItsDTypeCannotHold) {
  for (const char* values :
       {"dtype: DTYPE_I32 list: [0, 2147483648]", "dtype: DTYPE_I32 list: [0, -2147483649]",
        "dtype: DTYPE_I64 list: [0, 9223372036854775808]", "dtype: DTYPE_I64 list: [0, 1.5]",
        "dtype: DTYPE_I64 list: [0, nan]", "dtype: DTYPE_I32 list: [0, inf]",
        "dtype: DTYPE_F32 list: [0, 1e39]", "dtype: DTYPE_F16 list: [0, 65520]",
        "dtype: DTYPE_I8 list: [0, 128]", "dtype: DTYPE_C64 list: [0, 0, 0, 1e39]"}) {
    EXPECT_THAT(Decode(absl::StrCat("values {", values, "}")),
                Fails(reason::kInvalidField, "values.list[1] is "))
        << values;
  }
}

TEST(DecodeArray, RefusesHalfOfAListedComplexNumber) {
  EXPECT_THAT(Decode("values {dtype: DTYPE_C64 list: [1, 2, 3]}"),
              Fails(reason::kWrongLength, "values.list has 3 numbers"));
}

TEST(ConversionCodec, CarriesEveryFieldAndLeavesUnsetOnesUnset) {
  for (const Conversion& sent : {Conversion(), Conversion{Format::kDense, DType::kF32},
                                 Conversion{Format::kBsr,
                                            DType::kBF16,
                                            true,
                                            DType::kI64,
                                            {2, 3},
                                            0,
                                            true,
                                            GroupLayout::kBitmask}}) {
    EXPECT_THAT(Must(DecodeConversion(EncodeConversion(sent))),
                testing::FieldsAre(sent.format, sent.dtype, sent.drop_zeros, sent.index_dtype,
                                   sent.block_shape, sent.capacity, sent.truncate, sent.layout));
  }
}

TEST(CompressionCodec, CarriesEveryFieldAndTellsZeroFromUnset) {
  for (const Compression& sent :
       {Compression(),
        Compression{0.0, 0, Format::kOneTwo, GroupLayout::kDense, Pruning::kPosition}}) {
    EXPECT_THAT(
        Must(DecodeCompression(EncodeCompression(sent))),
        testing::FieldsAre(sent.threshold, sent.top_n, sent.format, sent.layout, sent.prune));
  }
  EXPECT_THAT(DecodeReport(EncodeReport({1, 2, 3, 4, 0.5, 6})),
              testing::FieldsAre(1, 2, 3, 4, 0.5, 6));
}

TEST(DecodeArray, TakesAListOfMetaAsBytes) {
  const Array array = Must(
      Decode("format: FORMAT_TWO_FOUR shape: [1, 8] values {dtype: DTYPE_F16 list: [1, 2, 3, 4]} "
             "meta {list: [-28]}"));
  EXPECT_THAT(ToRows(Must(CanonicalCsr::From(array))),
              ElementsAre(ElementsAre(1, 2, 0, 0, 0, 0, 3, 4)));
}

TEST(DecodeArray, NamesAnEnumThatIsUnknownOrUnset) {
  EXPECT_THAT(Decode("format: 99"), Fails(reason::kInvalidField, "format is 99"));
  EXPECT_THAT(Decode("values {dtype: -1}"), Fails(reason::kInvalidField, "values.dtype is -1"));
  EXPECT_THAT(Decode("shape: 1"), Fails(reason::kInvalidField, "values.dtype is not set"));
  EXPECT_THAT(Decode("values {dtype: DTYPE_F32} offsets {payload: 0}", {Buffer::Allocate(8)}),
              Fails(reason::kInvalidField, "offsets.dtype is not set"));
}

TEST(DecodeArray, RefusesAPayloadThatIsMissingRaggedOrAlsoAList) {
  const std::vector<Buffer> payloads = {Buffer::Allocate(12)};
  EXPECT_THAT(Decode("values {dtype: DTYPE_F32 payload: 1}", payloads),
              Fails(reason::kInvalidField, "values.payload is 1, but the message has 1"));
  EXPECT_THAT(Decode("values {dtype: DTYPE_F64 payload: 0}", payloads),
              Fails(reason::kWrongLength, "values.payload has 12 bytes"));
  EXPECT_THAT(Decode("values {dtype: DTYPE_F32 payload: 0 list: 1}", payloads),
              Fails(reason::kInvalidField, "both set"));
}

TEST(EnumCodec, CarriesEveryDTypeAndOp) {
  for (DType dtype : kDTypes) EXPECT_EQ(Must(DecodeDType(EncodeDType(dtype))), dtype);
  EXPECT_EQ(EncodeOp(Op::kNone), v1::OP_NONE);
  for (Op op : {Op::kTranspose, Op::kAdjoint}) EXPECT_EQ(Must(DecodeOp(EncodeOp(op))), op);
  EXPECT_EQ(Must(DecodeOp(v1::OP_UNSPECIFIED)), Op::kNone);
  EXPECT_THAT(DecodeOp(static_cast<v1::Op>(77)), Fails(reason::kInvalidField, "op is 77"));
}

}  // namespace
}  // namespace sparsewire
