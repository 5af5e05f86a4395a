#include "server/access/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/name.h"

namespace sparsewire {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;
constexpr size_t kLongestPrincipal = 64;

using Fields = std::span<const absl::string_view>;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return Error(reason::kInvalidFile, parts...);
}

bool IsMadeOf(absl::string_view text, absl::string_view punctuation) {
  return std::ranges::all_of(
      text, [=](char c) { return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c); });
}

// A # inside a field starts no comment: to cut a prefix short there would widen it.
std::vector<absl::string_view> FieldsOf(absl::string_view line) {
  std::vector<absl::string_view> fields = absl::StrSplit(absl::StripPrefix(line, "\xef\xbb\xbf"),
                                                         absl::ByAnyChar(" \t"), absl::SkipEmpty());
  fields.erase(std::ranges::find(fields, '#', &absl::string_view::front), fields.end());
  return fields;
}

absl::StatusOr<Role> ParseRole(absl::string_view field) {
  for (const Role role : {Role::kRead, Role::kWrite, Role::kAdmin}) {
    if (absl::EqualsIgnoreCase(field, NameOf(role))) return role;
  }
  return Invalid("the third field, the role, must be read, write or admin");
}

absl::StatusOr<std::vector<std::string>> ParsePrefixes(Fields fields) {
  std::vector<std::string> prefixes;
  for (const absl::string_view field : fields) {
    if (ParseRole(field).ok()) {
      return Invalid("prefix ", prefixes.size() + 1,
                     " is the name of a role; are two lines joined? ",
                     "To mean that prefix, put * after it");
    }
    const absl::string_view prefix = absl::StripSuffix(field, "*");
    if (!prefix.empty() && !CheckName(prefix).ok()) {
      return Invalid("prefix ", prefixes.size() + 1,
                     " is neither * nor the start of a name; put spaces between prefixes");
    }
    prefixes.emplace_back(prefix);
  }
  std::ranges::sort(prefixes);
  std::vector<std::string> shortest;
  for (std::string& prefix : prefixes) {
    if (!shortest.empty() && absl::StartsWith(prefix, shortest.back())) continue;
    shortest.push_back(std::move(prefix));
  }
  return shortest;
}

absl::StatusOr<Grant> ParseGrant(Fields fields) {
  if (fields.size() < 4) {
    return Invalid("it has ", fields.size(),
                   " of the fields TOKEN PRINCIPAL ROLE PREFIX..., where the prefix * allows every "
                   "name");
  }
  const absl::string_view token = fields[0];
  if (token.size() < kShortestToken || token.size() > kLongestToken ||
      !IsMadeOf(token, "-._~+/=")) {
    return Invalid("the first field, the token, must be ", kShortestToken, " to ", kLongestToken,
                   " of A-Z, a-z, 0-9 and -._~+/=");
  }
  if (fields[1].size() > kLongestPrincipal || !IsMadeOf(fields[1], "-._@/")) {
    return Invalid("the second field, the principal, must be up to ", kLongestPrincipal,
                   " of A-Z, a-z, 0-9 and -._@/");
  }
  ASSIGN_OR_RETURN(const Role role, ParseRole(fields[2]));
  ASSIGN_OR_RETURN(std::vector<std::string> prefixes, ParsePrefixes(fields.subspan(3)));
  return Grant{std::string(fields[1]), role, std::move(prefixes)};
}

}  // namespace

absl::StatusOr<Tokens> Tokens::Parse(absl::string_view text) {
  if (absl::StrContains(text, '\0')) return Invalid("it is not UTF-8 text; is it UTF-16?");
  Tokens tokens;
  std::map<absl::string_view, int> line_of_token;
  int number = 0;
  // A lone carriage return ends a line too, or the next token would be taken for a prefix.
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::string where = absl::StrCat("line ", ++number, ": ");
    const std::vector<absl::string_view> fields = FieldsOf(line);
    if (fields.empty()) continue;
    absl::StatusOr<Grant> grant = ParseGrant(fields);
    RETURN_IF_ERROR(Prefixed(where, grant.status()));
    if (const auto [first, added] = line_of_token.emplace(fields[0], number); !added) {
      return Invalid(where, "its token is also on line ", first->second);
    }
    tokens.entries_.push_back({DigestOf(fields[0]), std::make_shared<Grant>(*std::move(grant))});
  }
  return tokens;
}

std::shared_ptr<const Grant> Tokens::Find(absl::string_view token) const {
  const Digest digest = DigestOf(token);
  const Entry* found = nullptr;
  for (const Entry& entry : entries_) {
    if (CRYPTO_memcmp(entry.digest.data(), digest.data(), digest.size()) == 0) found = &entry;
  }
  return found == nullptr ? nullptr : found->grant;
}

Tokens::Digest Tokens::DigestOf(absl::string_view token) {
  Digest digest;
  // Going on after a failure could give every token the same digest.
  if (SHA256(reinterpret_cast<const uint8_t*>(token.data()), token.size(), digest.data()) ==
      nullptr) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  return digest;
}

}  // namespace sparsewire
