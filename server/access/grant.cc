#include "server/access/grant.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/error.h"

namespace sparsewire {
namespace {

absl::Status NotAllowed(const Grant& grant, absl::string_view what) {
  const auto quote = [](std::string* text, const std::string& prefix) { *text += Quoted(prefix); };
  return Error(reason::kNameNotAllowed, Quoted(grant.principal), " may not use ", what,
               ", only names that start with ", absl::StrJoin(grant.prefixes, " or ", quote));
}

}  // namespace

const char* NameOf(Role role) {
  return role == Role::kRead ? "read" : role == Role::kWrite ? "write" : "admin";
}

absl::Status Grant::CheckRole(Role needed, absl::string_view action) const {
  if (role >= needed) return absl::OkStatus();
  return Error(reason::kRoleTooLow, action, " needs the role ", NameOf(needed), ", but ",
               Quoted(principal), " has ", NameOf(role));
}

absl::Status Grant::CheckCovers(absl::string_view name) const {
  const auto covers = [name](const std::string& prefix) { return absl::StartsWith(name, prefix); };
  return std::ranges::any_of(prefixes, covers) ? absl::OkStatus() : NotAllowed(*this, Quoted(name));
}

absl::StatusOr<std::vector<std::string>> Grant::Narrow(absl::string_view prefix) const {
  std::vector<std::string> narrowed;
  for (const std::string& own : prefixes) {
    if (absl::StartsWith(prefix, own)) return std::vector{std::string(prefix)};
    if (absl::StartsWith(own, prefix)) narrowed.push_back(own);
  }
  if (narrowed.empty()) return NotAllowed(*this, absl::StrCat("the prefix ", Quoted(prefix)));
  return narrowed;
}

}  // namespace sparsewire
