#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// Each includes those before it. All that a writer does can be undone; only an admin destroys.
enum class Role : uint8_t { kRead, kWrite, kAdmin };

const char* NameOf(Role role);

// Who a caller is, and what it may do.
struct Grant {
  std::string principal;  // Empty if the server authenticates nobody.
  Role role = Role::kAdmin;
  std::vector<std::string> prefixes = {""};  // In byte order. None starts with another.

  // `action` is what needs the role, such as "Delete".
  absl::Status CheckRole(Role needed, absl::string_view action) const;

  // Its answer does not depend on whether the name exists.
  absl::Status CheckCovers(absl::string_view name) const;

  // The prefixes, in order, of just those names that start with `prefix` and are covered. Fails if
  // there can be no such name.
  absl::StatusOr<std::vector<std::string>> Narrow(absl::string_view prefix) const;
};

}  // namespace sparsewire
