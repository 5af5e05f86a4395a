#include "core/name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-'; }

bool IsVersion(absl::string_view text) {
  return text.size() >= kShortVersionDigits && text.size() <= kVersionDigits &&
         std::all_of(text.begin(), text.end(), absl::ascii_isxdigit);
}

}  // namespace

absl::Status CheckName(absl::string_view name) {
  if (name.empty() || name.size() > kLongestName) {
    return Error(reason::kInvalidName, "name ", Quoted(name), " has ", name.size(),
                 " characters, but a name has 1 to ", kLongestName);
  }
  if (absl::StrContains(name, '@')) {
    return Error(reason::kInvalidName, "name ", Quoted(name),
                 " pins a version, but this call takes the name alone");
  }
  if (name.front() == '.' || !std::all_of(name.begin(), name.end(), IsNameCharacter)) {
    return Error(reason::kInvalidName, "name ", Quoted(name),
                 " must be made of A-Z, a-z, 0-9, '_', '.' and '-', and not start with a dot");
  }
  return absl::OkStatus();
}

bool IsTemporary(absl::string_view name) {
  if (name.size() < kTemporaryDigits) return false;
  const size_t digits = name.size() - kTemporaryDigits;
  return absl::EndsWith(name.substr(0, digits), kTemporaryMark) &&
         std::all_of(name.begin() + digits, name.end(), absl::ascii_isxdigit);
}

absl::StatusOr<Reference> Reference::Parse(absl::string_view text) {
  const size_t at = text.find('@');
  const absl::string_view name = text.substr(0, at);
  RETURN_IF_ERROR(CheckName(name));
  if (at == absl::string_view::npos) return Reference{std::string(name), ""};
  const absl::string_view version = text.substr(at + 1);
  if (!IsVersion(version)) {
    return Error(reason::kInvalidName, "version ", Quoted(version), " must be ",
                 kShortVersionDigits, " to ", kVersionDigits, " hexadecimal digits");
  }
  return Reference{std::string(name), absl::AsciiStrToLower(version)};
}

}  // namespace sparsewire
