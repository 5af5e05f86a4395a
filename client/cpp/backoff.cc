#include "client/cpp/backoff.h"

#include <algorithm>
#include <random>

#include "core/error.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kShortestPause = absl::Milliseconds(1);
constexpr absl::Duration kLongestUnaskedPause = absl::Seconds(1);

}  // namespace

absl::Duration Jittered(absl::Duration pause) {
  thread_local std::minstd_rand random(std::random_device{}());
  return pause * std::uniform_real_distribution(1.0, 1.5)(random);
}

std::optional<absl::Time> Backoff::NextAttempt(const absl::Status& outcome, absl::Time now) {
  const std::optional<absl::Duration> hint = RetryHintOf(outcome);
  if (!hint) return std::nullopt;
  pause_ = std::max(*hint, std::clamp(2 * pause_, kShortestPause, kLongestUnaskedPause));
  const absl::Time next = now + Jittered(pause_);
  return next < give_up_ ? std::optional(next) : std::nullopt;
}

}  // namespace sparsewire
