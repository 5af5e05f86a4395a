// The one codec between bytes and messages. Protobuf handles a message's small header; its bulk
// payloads, in field 15, bypass it. The bytes are ordinary protobuf all the same.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/elements.h"
#include "core/sizes.h"

namespace google::protobuf {
class MessageLite;
}

namespace sparsewire {

inline constexpr size_t kMostPayloads = 64;

// The rest guard the server against requests, and do not hold for replies.
inline constexpr size_t kMostFields = 4096;  // At the top level, each element of a list counted.

// Plain lists live in the header, where a parsed byte can grow to many.
inline constexpr int64_t kHeaderGrowth = 40;
inline constexpr int64_t kLargestHeader = 16 * kMiB;

// Parses all but the payloads into `header`, and returns those as references into `wire`, whose
// chunks may be cut anywhere.
absl::StatusOr<std::vector<absl::Cord>> ParseMessage(const absl::Cord& wire,
                                                     google::protobuf::MessageLite& header);

// The same with no limit on the header. A reply has a field for each column of a solve, and a page
// of a listing may hold a million versions.
absl::StatusOr<std::vector<absl::Cord>> ParseReply(const absl::Cord& wire,
                                                   google::protobuf::MessageLite& header);

// The size of all but the payloads, found without parsing.
absl::StatusOr<int64_t> HeaderBytes(const absl::Cord& wire);

// The result shares the payloads that own their memory, and holds copies of the borrowed ones: gRPC
// may keep a message's bytes after its call has ended.
absl::Cord SerializeMessage(const google::protobuf::MessageLite& header,
                            std::span<const Elements> payloads = {});

// The size of what SerializeMessage would return, found without copying a payload.
int64_t SerializedSize(const google::protobuf::MessageLite& header,
                       std::span<const Elements> payloads);

// Copies `payload` to `to`, which has room for it.
void CopyPayload(const absl::Cord& payload, std::byte* to);

// The one copy: moves each payload into contiguous memory from `allocate`.
std::vector<Buffer> GatherPayloads(std::span<const absl::Cord> payloads,
                                   absl::FunctionRef<Buffer(int64_t)> allocate = Buffer::Allocate);

}  // namespace sparsewire
