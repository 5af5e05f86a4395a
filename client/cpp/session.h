// What a Client and its Matrix handles share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/replies.h"
#include "client/cpp/transport.h"
#include "client/cpp/types.h"
#include "core/error.h"
#include "proto/wire.h"

namespace sparsewire {

// The path of one of SparsewireService's methods.
inline std::string MethodPath(absl::string_view method) {
  return absl::StrCat("/sparsewire.v1.SparsewireService/", method);
}

// Of a call that may prove too large for one message. They are equal if the caller set a timeout.
struct Deadlines {
  absl::Time message;
  absl::Time transfer;
};

struct Session {
  Session(const Endpoint& endpoint, const ClientOptions& options)
      : options(options), transport(endpoint, options) {}

  absl::Time Deadline(std::optional<absl::Duration> timeout) const {
    return absl::Now() + timeout.value_or(options.timeout);
  }
  absl::Time TransferDeadline(std::optional<absl::Duration> timeout) const {
    return absl::Now() + timeout.value_or(options.transfer_timeout);
  }

  Deadlines DeadlinesOf(std::optional<absl::Duration> timeout) const {
    return {Deadline(timeout), TransferDeadline(timeout)};
  }

  // A unary call, unless its request could not be made. Returns the payloads of the reply.
  absl::StatusOr<std::vector<absl::Cord>> Send(absl::string_view method,
                                               absl::StatusOr<absl::Cord> request,
                                               google::protobuf::MessageLite& response,
                                               absl::Time deadline, const Intent& intent) {
    RETURN_IF_ERROR(request.status());
    ASSIGN_OR_RETURN(const absl::Cord reply,
                     transport.Call(MethodPath(method), *std::move(request), deadline, intent));
    return BlameServer(ParseReply(reply, response));
  }

  // One with no payloads either way.
  template <typename Response>
  absl::StatusOr<Response> Call(absl::string_view method,
                                const google::protobuf::MessageLite& request, absl::Time deadline,
                                const Intent& intent = {}) {
    Response response;
    RETURN_IF_ERROR(Send(method, SerializeMessage(request), response, deadline, intent).status());
    return response;
  }

  absl::StatusOr<ServerInfo> Info(absl::Time deadline) {
    ASSIGN_OR_RETURN(const auto response,
                     Call<v1::InfoResponse>("Info", v1::InfoRequest(), deadline));
    return Decode(response);
  }

  const ClientOptions options;
  Transport transport;
  ServerInfo server;  // Set before the session is shared.
};

}  // namespace sparsewire
