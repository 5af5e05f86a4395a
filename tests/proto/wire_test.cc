#include "proto/wire.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "proto/transport.h"
#include "sparsewire/v1/compute.pb.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

// Fields that no release knows, one of each wire type.
const std::string kUnknownFields =
    "\xa0\x06\xff\x01"s + "\xa9\x06" + "8 bytes." + "\xb2\x06\x03" + "abc" + "\xbd\x06" + "four";

std::string Noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, 0);
  std::generate(bytes.begin(), bytes.end(), random);
  return bytes;
}

// Its payloads have lengths of one byte and of two, and one is empty.
v1::MultiplyRequest Request() {
  v1::MultiplyRequest request;
  request.mutable_a()->set_name("web");
  request.set_op(v1::OP_TRANSPOSE);
  request.mutable_x()->mutable_array()->add_shape(40);
  request.mutable_x()->mutable_array()->mutable_values()->set_payload(2);
  request.mutable_epilogue()->set_alpha(2.5);
  for (size_t size : {24, 0, 160}) request.add_payloads(Noise(size));
  return request;
}

// What the codec makes of `wire`, with the payloads put back, and serialized by protobuf.
absl::StatusOr<std::string> ByCodec(const absl::Cord& wire) {
  v1::MultiplyRequest request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> payloads, ParseMessage(wire, request));
  EXPECT_EQ(request.payloads_size(), 0);
  for (const Buffer& payload : GatherPayloads(payloads)) {
    request.add_payloads(payload.data(), payload.size());
  }
  return request.SerializeAsString();
}

absl::StatusOr<std::string> ByCodec(const std::string& wire) { return ByCodec(absl::Cord(wire)); }

absl::StatusOr<std::string> ByProtobuf(const std::string& wire) {
  v1::MultiplyRequest request;
  if (!request.ParseFromString(wire)) return absl::InvalidArgumentError("refused");
  return request.SerializeAsString();
}

// One chunk a piece, borrowed. Append would merge the small ones, but Prepend does not.
absl::Cord Chunked(const std::vector<absl::string_view>& pieces) {
  absl::Cord cord;
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    cord.Prepend(absl::MakeCordFromExternal(*piece, [] {}));
  }
  return cord;
}

std::vector<size_t> ChunkEnds(const absl::Cord& cord) {
  std::vector<size_t> ends;
  size_t end = 0;
  for (absl::string_view chunk : cord.Chunks()) ends.push_back(end += chunk.size());
  return ends;
}

std::vector<const void*> ChunkStarts(const absl::Cord& cord) {
  std::vector<const void*> starts;
  for (absl::string_view chunk : cord.Chunks()) starts.push_back(chunk.data());
  return starts;
}

grpc::ByteBuffer Sliced(const std::vector<std::string>& pieces) {
  const std::vector<grpc::Slice> slices(pieces.begin(), pieces.end());
  return {slices.data(), slices.size()};
}

TEST(ParseMessage, ReadsAMessageCutAtEveryOffset) {
  const std::string wire = kUnknownFields + Request().SerializeAsString();
  const absl::string_view bytes = wire;
  for (size_t cut = 1; cut < wire.size(); ++cut) {
    const absl::Cord cord = Chunked({bytes.substr(0, cut), bytes.substr(cut)});
    ASSERT_THAT(ChunkEnds(cord), ElementsAre(cut, wire.size()));
    ASSERT_EQ(ByCodec(cord), ByProtobuf(wire)) << "cut at " << cut;
  }
}

TEST(ParseMessage, ReadsAMessageCutIntoPiecesOfEverySize) {
  const std::string wire = Request().SerializeAsString() + kUnknownFields;
  for (size_t size = 1; size <= wire.size(); ++size) {
    std::vector<absl::string_view> pieces;
    for (size_t at = 0; at < wire.size(); at += size) {
      pieces.push_back(absl::string_view(wire).substr(at, size));
    }
    const absl::Cord cord = Chunked(pieces);
    ASSERT_EQ(ChunkEnds(cord).size(), pieces.size());
    ASSERT_EQ(ByCodec(cord), ByProtobuf(wire)) << "pieces of " << size;
  }
}

TEST(ParseMessage, ReadsGrpcSlicesCutAtEveryOffset) {
  // With a long field at each end, one side of any cut is too long for a Cord to merge.
  v1::MultiplyRequest padding;
  padding.add_payloads(Noise(600));
  const std::string wire = padding.SerializeAsString() + Request().SerializeAsString() +
                           kUnknownFields + padding.SerializeAsString();
  for (size_t cut = 1; cut < wire.size(); ++cut) {
    const absl::Cord cord = ToCord(Sliced({wire.substr(0, cut), wire.substr(cut)}));
    ASSERT_THAT(ChunkEnds(cord), ElementsAre(cut, wire.size()));
    ASSERT_EQ(ByCodec(cord), ByProtobuf(wire)) << "cut at " << cut;
  }
}

TEST(ParseMessage, TakesFieldsInAnyOrderAndKeepsUnknownOnes) {
  std::vector<std::string> fields = {"\x10\x02",     "\x7a\x01p",         "\x7a\x02qr",
                                     kUnknownFields, "\x0a\x03\x0a\x01w", "\x10\x01"};
  std::sort(fields.begin(), fields.end());
  do {
    std::string wire;
    for (const std::string& field : fields) wire += field;
    ASSERT_EQ(Must(ByCodec(wire)), Must(ByProtobuf(wire)));
  } while (std::next_permutation(fields.begin(), fields.end()));
}

TEST(ParseMessage, AgreesWithProtobufOnAMessageTruncatedAtEveryLength) {
  const std::string whole = Request().SerializeAsString() + kUnknownFields;
  int accepted = 0;
  for (size_t length = 0; length < whole.size(); ++length) {
    const std::string wire = whole.substr(0, length);
    if (ByProtobuf(wire).ok()) {
      ++accepted;
      ASSERT_EQ(ByCodec(wire), ByProtobuf(wire)) << length;
    } else {
      ASSERT_THAT(ByCodec(wire), Fails(reason::kMalformedMessage, "cut short")) << length;
    }
  }
  EXPECT_EQ(accepted, 11) << "one for the start of each field";
}

TEST(ParseMessage, AcceptsNothingThatProtobufRefusesWhateverByteIsChanged) {
  const std::string whole = Request().SerializeAsString() + kUnknownFields;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (int bit = 0; bit < 8; ++bit) {
      std::string wire = whole;
      wire[at] = static_cast<char>(wire[at] ^ (1 << bit));
      if (ByCodec(wire).ok()) {
        ASSERT_EQ(ByCodec(wire), ByProtobuf(wire)) << "byte " << at << ", bit " << bit;
      }
    }
  }
}

TEST(ParseMessage, RefusesMalformedVarintsAndTags) {
  const std::string nine_more(9, '\x80');
  for (const std::string& wire : {
           "\x10" + nine_more + "\x80\x01",           // A value of eleven bytes.
           "\x7a" + std::string(9, '\xff') + "\x01",  // A length of 2^64 - 1.
           "\x7a\x81" + nine_more.substr(1) +
               "\x02"
               "p",                           // A length of 2^64 + 1.
           "\xfa\x80\x80\x80\x10\x01p"s,      // The payloads' tag plus 2^32.
           "\x7a\xff\xff\xff\xff\x07p"s,      // A length past the end.
           "\xfa\x80\x80\x80\x80\x00\x01p"s,  // The payloads' tag in six bytes.
           "\x7a\x81\x80\x80\x80\x80\x00p"s,  // A length in six.
           "\x00\x00"s,                       // Field 0.
           "\x0e"s,                           // Wire type 6.
           "\x0c"s,                           // The end of a group never begun.
       }) {
    EXPECT_THAT(ByCodec(wire), Fails(reason::kMalformedMessage, "")) << Quoted(wire);
  }
}

TEST(ParseMessage, TakesALengthWrittenWithSpareBytes) {
  EXPECT_EQ(Must(ByCodec("\x7a\x81\x80\x00p"s)), "\x7a\x01p");
}

TEST(ParseMessage, NamesTheTypeWhenANestedFieldIsBroken) {
  EXPECT_THAT(ByCodec("\x0a\x02\x0a\x05"s),
              Fails(reason::kMalformedMessage, "sparsewire.v1.MultiplyRequest"));
}

TEST(ParseMessage, LimitsTheNumberOfPayloads) {
  v1::MultiplyRequest request;
  for (size_t i = 0; i < kMostPayloads; ++i) request.add_payloads();
  EXPECT_OK(ByCodec(request.SerializeAsString()));
  request.add_payloads();
  EXPECT_THAT(ByCodec(request.SerializeAsString()), Fails(reason::kTooLarge, "more than 64"));
}

TEST(ParseMessage, LimitsTheHeaderButNotThePayloads) {
  const std::string bulk(kLargestHeader, 'a');
  v1::MultiplyRequest request;
  request.add_payloads(bulk);
  EXPECT_OK(ByCodec(request.SerializeAsString()));
  request.mutable_a()->set_name(bulk);
  EXPECT_THAT(ByCodec(request.SerializeAsString()), Fails(reason::kTooLarge, "as payloads"));
}

TEST(ParseReply, TakesAListingPastTheLimitsOfARequest) {
  v1::ListResponse page;
  v1::NameInfo name;
  for (int i = 0; i < 64; ++i) name.add_versions()->set_version(std::string(64, 'a'));
  for (size_t i = 0; i <= kMostFields; ++i) *page.add_names() = name;
  const absl::Cord wire = SerializeMessage(page);
  ASSERT_GT(wire.size(), kLargestHeader);
  v1::ListResponse parsed;
  ASSERT_OK(ParseReply(wire, parsed));
  EXPECT_EQ(parsed.names_size(), page.names_size());
}

TEST(ParseMessage, ReturnsPayloadsThatLieInGrpcsOwnSlices) {
  v1::MultiplyRequest request;
  request.add_payloads(Noise(4000));
  const std::string wire = request.SerializeAsString();
  const std::vector<grpc::Slice> slices = {wire.substr(0, 1001), wire.substr(1001)};
  const std::vector<absl::Cord> payloads =
      Must(ParseMessage(ToCord({slices.data(), slices.size()}), request));
  EXPECT_THAT(ChunkStarts(payloads.at(0)), ElementsAre(slices[0].begin() + 3, slices[1].begin()));
}

TEST(SerializeMessage, WritesTheBytesThatProtobufWould) {
  for (size_t size : {0, 4, 124, 128, 16380, 16384}) {
    const std::string bytes = Noise(size);
    const std::vector<Elements> payloads(2, Elements::Borrow(DType::kF32, bytes.data(), size / 4));
    v1::MultiplyRequest request = Request();
    request.clear_payloads();
    const absl::Cord wire = SerializeMessage(request, payloads);
    EXPECT_EQ(SerializedSize(request, payloads), wire.size());
    request.add_payloads(bytes);
    request.add_payloads(bytes);
    EXPECT_EQ(wire, request.SerializeAsString()) << size;
  }
}

TEST(SerializeMessage, LendsGrpcAnOwnedPayloadUntilItsLastSliceGoes) {
  auto memory = std::make_shared<std::array<double, 1000>>();
  const std::weak_ptr<void> watch = memory;
  const void* const address = memory.get();
  std::vector<Elements> payloads = {{DType::kF64, Buffer(std::move(memory), 8000)}};
  std::vector<grpc::Slice> slices;
  ASSERT_TRUE(ToByteBuffer(SerializeMessage(Request(), payloads)).Dump(&slices).ok());
  payloads.clear();
  EXPECT_EQ(slices.back().begin(), address);
  EXPECT_FALSE(watch.expired());
  slices.clear();
  EXPECT_TRUE(watch.expired());
}

TEST(SerializeMessage, CopiesABorrowedPayload) {
  std::vector<float> numbers(1000, 1);
  const absl::Cord wire = SerializeMessage(Request(), {{Elements::Borrow(numbers)}});
  const std::string before(wire);
  std::fill(numbers.begin(), numbers.end(), 2);
  EXPECT_EQ(wire, before);
}

TEST(GatherPayloads, FillsTheMemoryThatItIsGiven) {
  const Buffer arena = Buffer::Allocate(5);
  const std::vector<absl::Cord> payloads = {Chunked({"ab", "c", "de"})};
  const std::vector<Buffer> gathered =
      GatherPayloads(payloads, [&](int64_t size) { return arena.Slice(0, size); });
  EXPECT_EQ(gathered.at(0).data(), arena.data());
  EXPECT_THAT(arena.As<char>(), ElementsAre('a', 'b', 'c', 'd', 'e'));
}

TEST(ToCord, OutlivesSlicesOfEverySmallSize) {
  std::vector<std::string> pieces;
  std::string whole;
  for (size_t size = 0; size < 64; ++size) whole += pieces.emplace_back(Noise(size));
  const absl::Cord cord = ToCord(Sliced(pieces));
  EXPECT_EQ(cord, whole);
  EXPECT_EQ(ToCord(ToByteBuffer(cord)), whole);
}

TEST(ToByteBuffer, MakesAnEmptyMessageThatIsStillAMessage) {
  const grpc::ByteBuffer empty = ToByteBuffer({});
  EXPECT_TRUE(empty.Valid());
  EXPECT_EQ(ToCord(empty), "");
}

TEST(ToGrpcStatus, KeepsTheCodeAndCutsALongTextBetweenCharacters) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "€";
  const grpc::Status status = ToGrpcStatus(absl::NotFoundError(text));
  EXPECT_EQ(status.error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(status.error_message(), text.substr(0, 999));
}

TEST(Wire, RefusesAMessageOfVeryManyFieldsBeforeItIsParsed) {
  std::string fields;
  for (size_t i = 0; i < kMostFields; ++i) fields += std::string("\x0a\x00", 2);
  EXPECT_EQ(Must(HeaderBytes(absl::Cord(fields))), fields.size());
  EXPECT_THAT(HeaderBytes(absl::Cord(fields + "\x08\x01")),
              Fails(reason::kTooLarge, "4096 fields"));
}

TEST(Wire, CopiesAPayloadThatSpansSeveralCoresWhereverItsChunksEnd) {
  std::string bytes(3 * kMiB + 1, 0);
  std::ranges::generate(bytes, std::minstd_rand(1));
  for (const size_t chunk : {size_t{1000}, size_t{256} << 10, bytes.size()}) {
    absl::Cord payload;
    for (size_t at = 0; at < bytes.size(); at += chunk) {
      payload.Append(absl::MakeCordFromExternal(absl::string_view(bytes).substr(at, chunk), [] {}));
    }
    std::string copy(bytes.size(), 0);
    CopyPayload(payload, reinterpret_cast<std::byte*>(copy.data()));
    EXPECT_TRUE(copy == bytes) << chunk;
  }
}

}  // namespace
}  // namespace sparsewire
