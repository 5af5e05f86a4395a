// The parts of messages that several handlers share.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/error.h"
#include "server/ops/context.h"
#include "server/ops/operands.h"
#include "server/rpc/call.h"
#include "sparsewire/v1/catalog.pb.h"
#include "sparsewire/v1/compute.pb.h"

namespace sparsewire {

// As ParseMessage, but refuses a field that this release does not know. To pass over an option of a
// later one would give a wrong answer in silence.
absl::StatusOr<std::vector<absl::Cord>> ParseRequest(const absl::Cord& wire,
                                                     google::protobuf::Message& header);

template <typename Request>
std::optional<int64_t> IfGeneration(const Request& request) {
  return request.has_if_generation() ? std::optional(request.if_generation()) : std::nullopt;
}

// From a Destination, or from a PutRequest.
template <typename Message>
absl::StatusOr<Destination> DecodeDestination(Call& call, const Message& message) {
  RETURN_IF_ERROR(call.ToWrite(message.name()));
  return Destination{message.name(), {message.stage(), IfGeneration(message)}};
}

// Where the operands of a request come from.
struct Sources {
  const Call& call;
  std::span<const Buffer> payloads;
};

absl::StatusOr<Operand> DecodeOperand(const char* field, const v1::Operand& operand,
                                      const Sources& sources);

// For a result that goes back in one message.
Delivery DeliveryInOneReply(const Context& context, bool as_lists);

// Appends to `payloads`, unless lists are asked for. Refuses lists that one reply could not hold.
absl::StatusOr<v1::Array> EncodeResult(const Context& context, const Caller& caller,
                                       const Array& array, bool as_lists,
                                       std::vector<Elements>& payloads);

// The same for the labels of a ranking, which has left room for them.
absl::StatusOr<v1::Labels> EncodeResult(const Caller& caller, const Labels& labels, bool as_lists,
                                        std::vector<Elements>& payloads);

v1::VersionInfo EncodeVersion(const StoredVersion& version);
v1::PutResponse EncodeStored(const Catalog::PutResult& stored);

}  // namespace sparsewire
