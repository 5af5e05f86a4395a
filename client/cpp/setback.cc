#include "client/cpp/setback.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// Only its words tell that gRPC has sent nothing. Any others count as a broken call, which errs on
// the safe side.
constexpr std::array kNoConnection = {
    "failed to connect to all addresses", "connections to all backends failing",
    "DNS resolution failed", "errors resolving", "empty address list"};

// Of a failure that comes from gRPC or from a proxy.
Setback SetbackOnTheWay(const absl::Status& failure) {
  const auto says = [&](const char* words) { return absl::StartsWith(failure.message(), words); };
  switch (failure.code()) {
    case absl::StatusCode::kDeadlineExceeded:
      return Setback::kSilent;
    case absl::StatusCode::kUnavailable:  // Also HTTP 502, 503 and 504.
      return std::ranges::any_of(kNoConnection, says) ? Setback::kUnreached : Setback::kBroken;
    // How a proxy ends a call whose server dies after the reply has begun.
    case absl::StatusCode::kUnknown:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kCancelled:
      return Setback::kBroken;
    default:
      return Setback::kNone;
  }
}

}  // namespace

Setback SetbackOf(const absl::Status& outcome) {
  if (outcome.ok()) return Setback::kNone;
  if (RetryHintOf(outcome)) return Setback::kBusy;
  const std::string why = ReasonOf(outcome);
  if (why.empty()) return SetbackOnTheWay(outcome);
  if (why == reason::kNotServing.name) return Setback::kDraining;
  if (why == reason::kDeviceLost.name) return Setback::kBroken;
  return why == reason::kStoreFailure.name ? Setback::kNoStore : Setback::kNone;
}

}  // namespace sparsewire
