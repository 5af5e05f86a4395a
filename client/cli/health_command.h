// The command that probes ask. It needs no token, and makes no call again.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/types.h"

namespace sparsewire::cli {

inline constexpr absl::Duration kHealthTimeout = absl::Seconds(2);

struct HealthArguments {
  std::string http;  // If set, /readyz is asked there, in place of gRPC's health service.
};

struct HealthReport {
  struct Member {
    std::string address;
    std::string fault;  // Empty if it serves.
  };

  bool all_serve() const {
    return std::ranges::all_of(members, [](const Member& each) { return each.fault.empty(); });
  }

  std::vector<Member> members;
};

// Asks all the members of a list at once. Fails only if an address or a TLS file is not valid.
absl::StatusOr<HealthReport> Run(const std::string& server, const ClientOptions& options,
                                 const HealthArguments& arguments);

}  // namespace sparsewire::cli
