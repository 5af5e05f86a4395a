// What a Client and its Matrix handles share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

struct Session {
  Session(const std::string& address, const ClientOptions& options)
      : options(options), transport(address, options.connections) {}

  absl::Time Deadline(std::optional<absl::Duration> timeout) const {
    return absl::Now() + timeout.value_or(options.timeout);
  }
  absl::Time TransferDeadline(std::optional<absl::Duration> timeout) const {
    return absl::Now() + timeout.value_or(options.transfer_timeout);
  }

  // A unary call with no payloads either way.
  template <typename Response>
  absl::StatusOr<Response> Call(absl::string_view method,
                                const google::protobuf::MessageLite& request, absl::Time deadline) {
    ASSIGN_OR_RETURN(const absl::Cord reply,
                     transport.Call(MethodPath(method), SerializeMessage(request), deadline));
    Response response;
    RETURN_IF_ERROR(BlameServer(ParseMessage(reply, response).status()));
    return response;
  }

  const ClientOptions options;
  Transport transport;
  int64_t max_message_bytes = 0;  // The server's. Set before the session is shared.
};

}  // namespace sparsewire
