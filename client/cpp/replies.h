// From the server's replies to the SDK's types. A reply that makes no sense fails with kBadReply.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "client/cpp/stored_version.h"
#include "client/cpp/types.h"
#include "core/canonical.h"
#include "sparsewire/v1/service.pb.h"

namespace sparsewire {

// No reply, and no result, can be larger.
inline constexpr int64_t kAddressableBytes = int64_t{1} << 47;

// Memory for a dense result that comes in parts.
absl::StatusOr<Buffer> AllocateResult(const Outline& y);

// A fault found in a reply, worded so that it does not blame the caller's arguments. OK stays OK.
absl::Status BlameServer(const absl::Status& fault);

template <typename T>
absl::StatusOr<T> BlameServer(absl::StatusOr<T> decoded) {
  if (!decoded.ok()) return BlameServer(decoded.status());
  return decoded;
}

// Checks the indices and the labels too, as the caller will follow them.
absl::StatusOr<Array> Decode(const v1::Array& message, std::span<const Buffer> payloads);
absl::StatusOr<Result> Decode(const v1::Array& message, std::span<const absl::Cord> payloads,
                              const v1::CallInfo& info);

// There must be `count` of them.
absl::StatusOr<Labels> Decode(const v1::Labels& message, std::span<const Buffer> payloads,
                              int64_t count);

CallInfo Decode(const v1::CallInfo& message);
StoredVersion Decode(const v1::PutResponse& message);

// These leave unset what only a later release knows.
ServerInfo Decode(const v1::InfoResponse& message);
absl::StatusOr<NameInfo> Decode(const v1::NameInfo& message);
absl::StatusOr<Description> Decode(const v1::DescribeResponse& message);

}  // namespace sparsewire
