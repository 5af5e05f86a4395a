#include "core/error.h"

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "core/utf8.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kReasonKey = "sparsewire/reason";
constexpr absl::string_view kRequestIdKey = "sparsewire/request-id";
constexpr absl::string_view kRetryHintKey = "sparsewire/retry-hint";

// Enough for the longest name with its version.
constexpr size_t kLongestQuote = 200;

constexpr size_t kLongestCharacter = 4;

absl::Status With(absl::Status status, absl::string_view key, absl::string_view value) {
  if (!value.empty()) status.SetPayload(key, absl::Cord(value));
  return status;
}

std::string ValueOf(const absl::Status& status, absl::string_view key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

absl::Status Reworded(const absl::Status& status, absl::string_view text) {
  absl::Status reworded(status.code(), text);
  status.ForEachPayload(
      [&](absl::string_view key, const absl::Cord& value) { reworded.SetPayload(key, value); });
  return reworded;
}

}  // namespace

absl::Status WithReason(absl::Status status, absl::string_view reason) {
  return With(std::move(status), kReasonKey, reason);
}

std::string ReasonOf(const absl::Status& status) { return ValueOf(status, kReasonKey); }

absl::Status WithRequestId(absl::Status status, absl::string_view id) {
  return With(std::move(status), kRequestIdKey, id);
}

std::string RequestIdOf(const absl::Status& status) { return ValueOf(status, kRequestIdKey); }

absl::Status WithRetryHint(absl::Status status, absl::Duration pause) {
  return With(std::move(status), kRetryHintKey, absl::FormatDuration(pause));
}

std::optional<absl::Duration> RetryHintOf(const absl::Status& status) {
  absl::Duration pause;
  if (!absl::ParseDuration(ValueOf(status, kRetryHintKey), &pause)) return std::nullopt;
  return pause;
}

absl::Status Prefixed(absl::string_view prefix, const absl::Status& status) {
  return status.ok() ? status : Reworded(status, absl::StrCat(prefix, status.message()));
}

absl::Status Suffixed(const absl::Status& status, absl::string_view suffix) {
  return Reworded(status, absl::StrCat(status.message(), suffix));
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
