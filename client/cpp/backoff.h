#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sparsewire {

// Stretched by up to a half at random, so that callers who failed together do not return together.
absl::Duration Jittered(absl::Duration pause);

// The pauses of one call that is refused as overload.
class Backoff {
 public:
  // No attempt starts at or after `give_up`.
  explicit Backoff(absl::Time give_up) : give_up_(give_up) {}

  // When to try again after an attempt that ended at `now`, or nothing if its outcome stands. The
  // pause is at least the retry hint, doubles with each refusal up to a second, and is jittered.
  std::optional<absl::Time> NextAttempt(const absl::Status& outcome, absl::Time now);

 private:
  absl::Time give_up_;
  absl::Duration pause_;
};

}  // namespace sparsewire
