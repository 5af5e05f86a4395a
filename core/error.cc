#include "core/error.h"

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kReasonKey = "sparsewire/reason";

// Enough for the longest name with its version.
constexpr size_t kLongestQuote = 200;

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
  return WithReason(absl::Status(status.code(), absl::StrCat(prefix, status.message())),
                    ReasonOf(status));
}

std::string Quoted(absl::string_view text) {
  const bool cut = text.size() > kLongestQuote;
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text.substr(0, kLongestQuote)),
                      cut ? "\"..." : "\"");
}

}  // namespace sparsewire
