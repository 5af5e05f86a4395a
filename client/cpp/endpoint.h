#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/cpp/credentials.h"
#include "client/cpp/types.h"

namespace sparsewire {

// Where a server is, and how it is reached.
struct Endpoint {
  // Reads and checks the credentials, and refuses a token that would leave this machine in the
  // clear. It opens no socket and resolves no name.
  static absl::StatusOr<Endpoint> Of(absl::string_view address, const ClientOptions& options);

  // `failure`, of the first call, with the address and the likely cause if no server gave it.
  absl::Status Explain(const absl::Status& failure) const;

  std::string address;
  bool is_local = false;  // A unix socket or loopback, by its spelling alone.
  std::optional<ClientPems> tls;
  std::string server_name;
  std::shared_ptr<BearerToken> token;  // May be null.
};

}  // namespace sparsewire
