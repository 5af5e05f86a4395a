#include "proto/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <string>

#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

static_assert(std::endian::native == std::endian::little, "payloads are copied as they are");

enum WireType : uint64_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint64_t kPayloadTag = 15 << 3 | kDelimited;
constexpr uint64_t kSmallestTag = 1 << 3;
// Protobuf drops a tag's higher bits, so it could take for a payload what we took for the header.
constexpr uint64_t kLargestTag = UINT32_MAX;
constexpr int kLongestVarint = 10;
// Protobuf refuses a longer one, even if its last bytes add nothing.
constexpr int kLongestTagOrLength = 5;

struct HeaderLimits {
  size_t fields;
  size_t bytes;
};

constexpr HeaderLimits kOfRequest = {kMostFields, kLargestHeader};
constexpr HeaderLimits kOfReply = {SIZE_MAX, SIZE_MAX};

// Walks over the top-level fields of a message, and sorts them into header and payloads.
class FieldSplitter {
 public:
  FieldSplitter(const absl::Cord& wire, HeaderLimits limits)
      : limits_(limits), at_(wire.char_begin()), left_(wire.size()) {}

  absl::Status Split() {
    for (size_t fields = 0; left_ > 0; ++fields) {
      if (fields == limits_.fields) {
        return Error(reason::kTooLarge, "the message has more than ", limits_.fields, " fields");
      }
      RETURN_IF_ERROR(TakeField());
    }
    return absl::OkStatus();
  }

  const std::string& header() const { return header_; }
  std::vector<absl::Cord>& payloads() { return payloads_; }

 private:
  absl::Status TakeField() {
    const size_t start = header_.size();
    const std::optional<uint64_t> tag = TakeVarint(kLongestTagOrLength);
    const std::optional<uint64_t> length = tag ? TakeLength(*tag & 7) : std::nullopt;
    if (!length || *length > left_ || *tag < kSmallestTag || *tag > kLargestTag) {
      return Error(reason::kMalformedMessage, "the message is cut short, or is not protobuf");
    }
    if (*tag == kPayloadTag) {
      header_.resize(start);
      if (payloads_.size() == kMostPayloads) {
        return Error(reason::kTooLarge, "payloads has more than ", kMostPayloads, " elements");
      }
      payloads_.push_back(TakeBytes(*length));
      return absl::OkStatus();
    }
    if (header_.size() + *length > limits_.bytes) {
      return Error(reason::kTooLarge, "the fields other than payloads take more than ",
                   limits_.bytes, " bytes; send large arrays as payloads, not as lists");
    }
    const absl::Cord field = TakeBytes(*length);
    for (absl::string_view chunk : field.Chunks()) header_.append(chunk.data(), chunk.size());
    return absl::OkStatus();
  }

  // How many bytes of the field remain.
  std::optional<uint64_t> TakeLength(uint64_t wire_type) {
    switch (wire_type) {
      case kVarint:
        return TakeVarint(kLongestVarint) ? std::optional<uint64_t>(0) : std::nullopt;
      case kFixed64:
        return 8;
      case kFixed32:
        return 4;
      case kDelimited:
        return TakeVarint(kLongestTagOrLength);
      default:
        return std::nullopt;
    }
  }

  // Also appends the varint's bytes to the header.
  std::optional<uint64_t> TakeVarint(int longest) {
    uint64_t value = 0;
    for (int i = 0; i < longest && left_ > 0; ++i) {
      const auto byte = static_cast<uint8_t>(header_.append(1, *at_).back());
      ++at_;
      --left_;
      if (i == kLongestVarint - 1 && byte > 1) break;  // More than 64 bits.
      value |= uint64_t{byte & 0x7fU} << (7 * i);
      if (byte < 0x80) return value;
    }
    return std::nullopt;
  }

  absl::Cord TakeBytes(size_t length) {
    left_ -= length;
    return length == 0 ? absl::Cord() : absl::Cord::AdvanceAndRead(&at_, length);
  }

  const HeaderLimits limits_;
  absl::Cord::CharIterator at_;
  size_t left_;
  std::string header_;
  std::vector<absl::Cord> payloads_;
};

absl::Cord ShareOrCopy(const Elements& elements) {
  const Buffer bytes = (elements.borrowed() ? CopyOf(elements) : elements).buffer();
  const absl::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return absl::MakeCordFromExternal(text, [bytes] {});
}

absl::StatusOr<std::vector<absl::Cord>> Parse(const absl::Cord& wire, HeaderLimits limits,
                                              google::protobuf::MessageLite& header) {
  FieldSplitter splitter(wire, limits);
  RETURN_IF_ERROR(splitter.Split());
  if (!header.ParseFromString(splitter.header())) {
    return Error(reason::kMalformedMessage, "the message is not a valid ", header.GetTypeName());
  }
  return std::move(splitter.payloads());
}

}  // namespace

absl::StatusOr<std::vector<absl::Cord>> ParseMessage(const absl::Cord& wire,
                                                     google::protobuf::MessageLite& header) {
  return Parse(wire, kOfRequest, header);
}

absl::StatusOr<std::vector<absl::Cord>> ParseReply(const absl::Cord& wire,
                                                   google::protobuf::MessageLite& header) {
  return Parse(wire, kOfReply, header);
}

absl::StatusOr<int64_t> HeaderBytes(const absl::Cord& wire) {
  FieldSplitter splitter(wire, kOfRequest);
  RETURN_IF_ERROR(splitter.Split());
  return std::ssize(splitter.header());
}

absl::Cord SerializeMessage(const google::protobuf::MessageLite& header,
                            std::span<const Elements> payloads) {
  absl::Cord wire(header.SerializeAsString());
  for (const Elements& payload : payloads) {
    std::array<uint8_t, 1 + kLongestVarint> prefix = {kPayloadTag};
    const uint8_t* end =
        google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(payload.bytes(), &prefix[1]);
    wire.Append(absl::string_view(reinterpret_cast<char*>(prefix.data()), end - prefix.data()));
    if (!payload.empty()) wire.Append(ShareOrCopy(payload));
  }
  return wire;
}

int64_t SerializedSize(const google::protobuf::MessageLite& header,
                       std::span<const Elements> payloads) {
  auto size = static_cast<int64_t>(header.ByteSizeLong());
  for (const Elements& payload : payloads) {
    const size_t length = google::protobuf::io::CodedOutputStream::VarintSize64(payload.bytes());
    size = SaturatingSum(size, 1 + length, payload.bytes());
  }
  return size;
}

void CopyPayload(const absl::Cord& payload, std::byte* to) {
  // One core copies more slowly than the socket delivers. A part is worth waking another for.
  constexpr int64_t kPart = 256 * kKiB;
  ParallelFor(static_cast<int64_t>(payload.size()), kPart, [&](int64_t begin, int64_t end) {
    absl::Cord::CharIterator from = payload.char_begin();
    absl::Cord::Advance(&from, begin);
    for (int64_t at = begin; at < end;) {
      const absl::string_view chunk = absl::Cord::ChunkRemaining(from).substr(0, end - at);
      std::memcpy(to + at, chunk.data(), chunk.size());
      absl::Cord::Advance(&from, chunk.size());
      at += std::ssize(chunk);
    }
  });
}

std::vector<Buffer> GatherPayloads(std::span<const absl::Cord> payloads,
                                   absl::FunctionRef<Buffer(int64_t)> allocate) {
  std::vector<Buffer> buffers;
  for (const absl::Cord& payload : payloads) {
    buffers.push_back(allocate(static_cast<int64_t>(payload.size())));
    CopyPayload(payload, buffers.back().data());
  }
  return buffers;
}

}  // namespace sparsewire
