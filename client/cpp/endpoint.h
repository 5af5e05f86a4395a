#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/cpp/address.h"
#include "client/cpp/credentials.h"
#include "client/cpp/types.h"

namespace sparsewire {

// Where the servers are, and how they are reached.
struct Endpoint {
  // Reads and checks the credentials, and refuses a token that would leave this machine in the
  // clear for any member. It opens no socket and resolves no name.
  static absl::StatusOr<Endpoint> Of(absl::string_view address, const ClientOptions& options);

  // `failure`, of the first call to `address`, with that and the likely cause if no server gave it.
  absl::Status Explain(absl::string_view address, const absl::Status& failure) const;

  // Whether the address itself shows that one server may stand in for another.
  bool has_replicas() const { return members.size() > 1 || IsDnsName(members[0]); }

  std::vector<std::string> members;
  std::optional<ClientPems> tls;
  std::string server_name;
  std::shared_ptr<BearerToken> token;  // May be null.
};

}  // namespace sparsewire
