// The spelling of an address: one member, or several with commas between. Nothing here resolves.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

inline constexpr size_t kMostMembers = 64;

// The members of a list, of which there is at least one. Spaces around them and spare commas do not
// count.
absl::StatusOr<std::vector<std::string>> MembersOf(absl::string_view address);

// Whether it is written as dns:///NAME:PORT, and so stands for replicas that come and go.
bool IsDnsName(absl::string_view member);

// Whether it is a unix socket or loopback.
bool IsLocal(absl::string_view member);

}  // namespace sparsewire
