// The codec. An input is a byte that picks an RPC, and its request in chunks that are cut anywhere.
// After an empty chunk comes the next message of a Put.
#include <google/protobuf/stubs/logging.h>

#include "core/error.h"
#include "kernels/window.h"
#include "proto/array_codec.h"
#include "proto/conv_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/iteration_codec.h"
#include "proto/payload_stream.h"
#include "proto/wire.h"
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace sparsewire {
namespace {

enum Rpc : char { kMultiply, kConvert, kCompress, kPut, kConv2d, kSolve, kPageRank, kRpcCount };

// Each chunk has memory of its own, so that the sanitizer sees a read across a cut.
absl::Cord TakeMessage(Pieces& pieces) {
  absl::Cord wire;
  for (absl::string_view piece = pieces.Take(); !piece.empty(); piece = pieces.Take()) {
    const Buffer chunk = Buffer::Allocate(std::ssize(piece));
    piece.copy(chunk.As<char>().data(), piece.size());
    // A cord copies a short chunk into its last one when appending, but not when prepending to it.
    absl::Cord longer =
        absl::MakeCordFromExternal({chunk.As<char>().data(), piece.size()}, [chunk] {});
    longer.Prepend(std::move(wire));
    wire = std::move(longer);
  }
  return wire;
}

// ParseMessage, held against plain protobuf.
template <typename Request>
absl::StatusOr<std::vector<absl::Cord>> Parse(const absl::Cord& wire, Request& header) {
  absl::StatusOr<std::vector<absl::Cord>> payloads = ParseMessage(wire, header);
  Request plain;
  const bool valid = plain.ParseFromString(std::string(wire));
  if (payloads.ok()) {
    Request whole = header;
    for (const absl::Cord& payload : *payloads) whole.add_payloads(std::string(payload));
    Require(valid, "the codec accepts nothing that protobuf refuses");
    Require(whole.SerializeAsString() == plain.SerializeAsString(),
            "the codec reads what protobuf reads");
  } else if (valid && plain.payloads().size() <= int{kMostPayloads}) {
    // The codec refuses groups and overlong varints, which no writer of these messages makes.
    plain.DiscardUnknownFields();
    RequireOk(ParseMessage(absl::Cord(plain.SerializeAsString()), header).status());
  }
  return payloads;
}

absl::Status DecodeAndEncode(const v1::Array& message, std::span<const Buffer> payloads) {
  ASSIGN_OR_RETURN(const Array array, DecodeArray(message, payloads));
  std::vector<Elements> parts;
  v1::PutRequest header;
  *header.mutable_array() = EncodeArray(array, parts);
  const absl::Cord wire = SerializeMessage(header, parts);
  Require(std::ssize(wire) == SerializedSize(header, parts), "a message has the size foretold");
  const std::vector<Buffer> gathered = GatherPayloads(Required(Parse(wire, header)));
  RequireSame(Required(DecodeArray(header.array(), gathered)), array, "an array survives the wire");
  return Canonicalize(array).status();
}

absl::Status Decode(const v1::MultiplyRequest& request, std::span<const Buffer> payloads) {
  RETURN_IF_ERROR(DecodeOp(request.op()).status());
  ASSIGN_OR_RETURN(const auto stated, DecodeEpilogue(request.epilogue()));
  ASSIGN_OR_RETURN(
      const auto epilogue,
      Translate<v1::Operand>(
          stated, [&](const char*, const v1::Operand* operand) -> absl::StatusOr<v1::Operand> {
            RETURN_IF_ERROR(DecodeAndEncode(operand->array(), payloads));
            return *operand;
          }));
  const v1::Epilogue encoded = EncodeEpilogue(epilogue);
  const auto again = Required(DecodeEpilogue(encoded));
  Require(again.activation == stated.activation && again.gate == stated.gate &&
              again.pairing == stated.pairing && again.order == stated.order &&
              again.dtype == stated.dtype && again.keeps_values() == stated.keeps_values(),
          "an epilogue survives the wire");
  return DecodeAndEncode(request.x().array(), payloads);
}

absl::Status Decode(const v1::ConvertRequest& request, std::span<const Buffer> payloads) {
  ASSIGN_OR_RETURN(const Conversion conversion, DecodeConversion(request.conversion()));
  RequireOk(DecodeConversion(EncodeConversion(conversion)).status());
  return DecodeAndEncode(request.source().array(), payloads);
}

absl::Status Decode(const v1::CompressRequest& request, std::span<const Buffer> payloads) {
  ASSIGN_OR_RETURN(const Compression compression, DecodeCompression(request.compression()));
  RequireOk(DecodeCompression(EncodeCompression(compression)).status());
  return DecodeAndEncode(request.source().array(), payloads);
}

// At the corners of a window, where its coordinates are largest.
void CheckTaps(const ConvShape& shape, ConvKind kind) {
  const Window window = Window::Of(shape, kind, {});
  const int64_t pixels = shape.images * window.pixels_per_image();
  for (const int64_t pixel : {int64_t{0}, pixels - 1}) {
    for (const int32_t tap : {0, window.taps() - 1}) {
      Require(window.Source(window.PixelOf(static_cast<int32_t>(pixel)), tap) <
                  shape.images * window.sources_per_image(),
              "a tap lies within the images");
    }
  }
}

absl::Status Decode(const v1::Conv2dRequest& request, std::span<const Buffer> /*payloads*/) {
  ASSIGN_OR_RETURN(const ConvKind kind, DecodeConvKind(request.kind()));
  ASSIGN_OR_RETURN(const ConvGeometry geometry, DecodeConvGeometry(request.geometry()));
  Require(Required(DecodeConvGeometry(EncodeConvGeometry(geometry))) == geometry,
          "a geometry survives the wire");
  const auto& x = request.x_shape();
  const auto& filter = request.filter().array().shape();
  if (x.size() != 4 || filter.size() != 2) return absl::OkStatus();
  ASSIGN_OR_RETURN(const ConvShape shape,
                   CheckConvShape({x[0], x[1], x[2], x[3]}, {filter[0], filter[1]}, geometry));
  if (shape.images > 0) CheckTaps(shape, kind);
  return absl::OkStatus();
}

absl::Status Decode(const v1::SolveRequest& request, std::span<const Buffer> payloads) {
  ASSIGN_OR_RETURN(const SolveSettings settings, DecodeSettings(request.settings()));
  RETURN_IF_ERROR(CheckSettings(settings));
  Require(Required(DecodeSettings(EncodeSettings(settings))) == settings,
          "settings survive the wire");
  return DecodeAndEncode(request.b().array(), payloads);
}

absl::Status Decode(const v1::PageRankRequest& request, std::span<const Buffer> payloads) {
  const PageRankSettings settings = DecodeSettings(request.settings());
  RETURN_IF_ERROR(CheckSettings(settings));
  Require(DecodeSettings(EncodeSettings(settings)) == settings, "settings survive the wire");
  return DecodeAndEncode(request.seeds().array(), payloads);
}

template <typename Request>
absl::Status RunUnary(Pieces& pieces) {
  Request request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> payloads, Parse(TakeMessage(pieces), request));
  return Decode(request, GatherPayloads(payloads));
}

absl::Status RunPut(Pieces& pieces) {
  v1::PutRequest first;
  ASSIGN_OR_RETURN(std::vector<absl::Cord> shares, Parse(TakeMessage(pieces), first));
  const std::vector<int64_t> sizes(first.payload_sizes().begin(), first.payload_sizes().end());
  ASSIGN_OR_RETURN(const int64_t total, PayloadJoiner::TotalOf(sizes));
  RETURN_IF_ERROR(Admit(total));
  PayloadJoiner joiner(sizes);
  std::vector<absl::Cord> sent(joiner.payloads().size());
  for (v1::PutRequest next;;) {
    RETURN_IF_ERROR(joiner.Append(shares));
    for (size_t i = 0; i < shares.size(); ++i) sent[i].Append(shares[i]);
    if (pieces.done()) break;
    ASSIGN_OR_RETURN(shares, Parse(TakeMessage(pieces), next));
  }
  RETURN_IF_ERROR(joiner.CheckWhole());
  for (size_t i = 0; i < sent.size(); ++i) {
    const Elements joined(DType::kI8, joiner.payloads()[i]);
    Require(sent[i] == ToBytes(joined) && joiner.ArrivedOf(joined) == joined.bytes(),
            "a payload is its shares, one after another");
  }
  return DecodeAndEncode(first.array(), joiner.payloads());
}

absl::Status Run(absl::string_view input) {
  // Protobuf logs each string that is not UTF-8.
  const google::protobuf::LogSilencer quiet;
  constexpr std::array kRuns = {RunUnary<v1::MultiplyRequest>, RunUnary<v1::ConvertRequest>,
                                RunUnary<v1::CompressRequest>, RunPut,
                                RunUnary<v1::Conv2dRequest>,   RunUnary<v1::SolveRequest>,
                                RunUnary<v1::PageRankRequest>};
  if (input.empty()) return absl::OkStatus();
  Pieces pieces(input.substr(1));
  return RequireClear(kRuns[static_cast<uint8_t>(input[0]) % kRpcCount](pieces));
}

// In two chunks.
std::string Cut(const google::protobuf::MessageLite& header, std::span<const Elements> payloads) {
  const std::string wire(SerializeMessage(header, payloads));
  return Pieces::Join({wire.substr(0, wire.size() / 2), wire.substr(wire.size() / 2), ""});
}

std::string MultiplySeed(const Array& array) {
  std::vector<Elements> payloads;
  v1::MultiplyRequest request;
  request.mutable_a()->set_name("a");
  request.set_op(v1::OP_ADJOINT);
  *request.mutable_x()->mutable_array() = EncodeArray(array, payloads);
  *request.mutable_epilogue() = EncodeEpilogue({.beta = {1, 2},
                                                .c = request.x(),
                                                .bias_per_row = request.x(),
                                                .activation = Activation::kGelu,
                                                .gate = Gate::kGlu,
                                                .pairing = Pairing::kConcatenated,
                                                .dtype = array.dtype(),
                                                .order = Order::kColumnMajor});
  return char{kMultiply} + Cut(request, payloads);
}

std::string ConvertSeed(const Array& array) {
  v1::ConvertRequest request;
  *request.mutable_source()->mutable_array() = EncodeArrayAsLists(array);
  *request.mutable_conversion() = EncodeConversion(
      {.format = Format::kBsr, .dtype = DType::kF16, .block_shape = {1, 1}, .capacity = 9});
  return char{kConvert} + Cut(request, {});
}

std::string CompressSeed(const Array& array) {
  std::vector<Elements> payloads;
  v1::CompressRequest request;
  *request.mutable_source()->mutable_array() = EncodeArray(array, payloads);
  *request.mutable_compression() = EncodeCompression(
      {.threshold = 0.5, .top_n = 2, .format = Format::kTwoFour, .prune = Pruning::kPosition});
  return char{kCompress} + Cut(request, payloads);
}

std::string PutSeed(const Array& array) {
  std::vector<Elements> payloads;
  v1::PutRequest first;
  *first.mutable_array() = EncodeArray(array, payloads);
  PayloadCutter cutter(payloads, DivideUp(array.bytes(), 3));
  for (const int64_t size : cutter.sizes()) first.add_payload_sizes(size);
  std::vector<std::string> messages = {Cut(first, cutter.Next())};
  while (!cutter.done()) messages.push_back(Cut(v1::PutRequest(), cutter.Next()));
  return char{kPut} + Pieces::Join(messages);
}

std::string Conv2dSeed(ConvKind kind) {
  v1::Conv2dRequest request;
  request.set_kind(EncodeConvKind(kind));
  for (const int64_t extent : {2, 1 << 14, 1 << 15, 6}) request.add_x_shape(extent);
  for (const int64_t extent : {4, 27}) request.mutable_filter()->mutable_array()->add_shape(extent);
  *request.mutable_geometry() = EncodeConvGeometry({.filter_size = Size2d{3, 3},
                                                    .stride = {1 << 28, 2},
                                                    .padding = {1 << 29, 1},
                                                    .dilation = {1 << 28, 1},
                                                    .groups = 2,
                                                    .mode = ConvMode::kConvolution,
                                                    .output_size = Size2d{5, 9}});
  return char{kConv2d} + Cut(request, {});
}

std::string SolveSeed(const Array& array) {
  v1::SolveRequest request;
  *request.mutable_b()->mutable_array() = EncodeArrayAsLists(array);
  *request.mutable_settings() =
      EncodeSettings({SolveMethod::kBicgstab, Preconditioner::kJacobi, 1e-3, 9});
  return char{kSolve} + Cut(request, {});
}

std::string PageRankSeed(const Array& array) {
  std::vector<Elements> payloads;
  v1::PageRankRequest request;
  *request.mutable_seeds()->mutable_array() = EncodeArray(array, payloads);
  *request.mutable_settings() = EncodeSettings(PageRankSettings{0.5, 1e-3, 9, 2});
  return char{kPageRank} + Cut(request, payloads);
}

std::vector<std::string> Seeds() {
  const Array any = SampleArrays().front();
  std::vector<std::string> seeds = {Conv2dSeed(ConvKind::kFprop), Conv2dSeed(ConvKind::kDgrad),
                                    SolveSeed(any), PageRankSeed(any)};
  for (const Array& array : SampleArrays()) {
    for (const auto seed : {MultiplySeed, ConvertSeed, CompressSeed, PutSeed}) {
      seeds.push_back(seed(array));
    }
  }
  return seeds;
}

}  // namespace

const FuzzTarget kCodecTarget = {"codec", Seeds, Run};

}  // namespace sparsewire
