#include "core/error.h"

#include <algorithm>
#include <locale>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kReasonKey = "sparsewire/reason";

// Enough for the longest name with its version.
constexpr size_t kLongestQuote = 200;

constexpr size_t kLongestCharacter = 4;

// How many bytes at the start of `text` are whole UTF-8 characters.
size_t Utf8Length(absl::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  // libstdc++ 12 lets surrogates through.
  const auto* end = std::adjacent_find(bytes, bytes + text.size(),
                                       [](char8_t a, char8_t b) { return a == 0xed && b >= 0xa0; });
  std::mbstate_t state{};
  return std::use_facet<Decoder>(std::locale::classic()).length(state, bytes, end, text.size());
}

}  // namespace

absl::Status WithReason(absl::Status status, absl::string_view reason) {
  if (!reason.empty()) status.SetPayload(kReasonKey, absl::Cord(reason));
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  return std::string(status.GetPayload(kReasonKey).value_or(absl::Cord()));
}

absl::Status Prefixed(absl::string_view prefix, const absl::Status& status) {
  if (status.ok()) return status;
  return WithReason({status.code(), absl::StrCat(prefix, status.message())}, ReasonOf(status));
}

absl::Status Suffixed(const absl::Status& status, absl::string_view suffix) {
  return WithReason({status.code(), absl::StrCat(status.message(), suffix)}, ReasonOf(status));
}

std::string Quoted(absl::string_view text) {
  const bool cut = text.size() > kLongestQuote;
  text = text.substr(0, kLongestQuote);
  const size_t whole = Utf8Length(text);
  if (cut && text.size() - whole < kLongestCharacter) text = text.substr(0, whole);
  return absl::StrCat(
      "\"", whole == text.size() ? absl::Utf8SafeCHexEscape(text) : absl::CHexEscape(text),
      cut ? "\"..." : "\"");
}

}  // namespace sparsewire
