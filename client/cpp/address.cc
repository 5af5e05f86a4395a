#include "client/cpp/address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/loopback.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kForms = "HOST:PORT, dns:///NAME:PORT or unix:PATH";

bool HasPort(absl::string_view member) {
  const size_t colon = member.find_last_not_of("0123456789");
  return colon != absl::string_view::npos && colon + 1 < member.size() && member[colon] == ':';
}

// Whether what looks like its port may be the end of an IPv6 address.
bool LacksBrackets(absl::string_view member) {
  return !absl::StrContains(member, '[') &&
         (absl::StrContains(member, "::") || std::ranges::count(member, ':') >= 7);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> MembersOf(absl::string_view address) {
  std::vector<std::string> members;
  for (const absl::string_view part : absl::StrSplit(address, ',', absl::SkipWhitespace())) {
    if (members.size() == kMostMembers) {
      return Error(reason::kInvalidField, "the address lists more than ", kMostMembers,
                   " servers; give them a DNS name");
    }
    members.emplace_back(absl::StripAsciiWhitespace(part));
  }
  if (members.empty()) {
    return Error(reason::kInvalidField, "the address is empty, but must be ", kForms);
  }
  for (const std::string& member : members) {
    if (absl::StartsWith(member, "unix:")) continue;
    if (std::ranges::any_of(member, absl::ascii_isspace)) {
      return Error(reason::kInvalidField, Quoted(member),
                   " has a space; put commas between addresses");
    }
    // Left to itself, gRPC would try port 443.
    if (!HasPort(member) || absl::StartsWith(member, "http://") ||
        absl::StartsWith(member, "https://")) {
      return Error(reason::kInvalidField, Quoted(member), " is not ", kForms);
    }
    if (LacksBrackets(member)) {
      return Error(reason::kInvalidField, Quoted(member), " needs brackets, as in [::1]:50051");
    }
  }
  return members;
}

bool IsDnsName(absl::string_view member) { return absl::StartsWith(member, "dns://"); }

bool IsLocal(absl::string_view member) {
  // After dns:///, "unix:1" would be a host and its port.
  if (absl::ConsumePrefix(&member, "dns:///") && absl::StartsWith(member, "unix:")) return false;
  return IsLoopback(member);
}

}  // namespace sparsewire
