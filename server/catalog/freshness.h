#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace sparsewire {

// Says whether calls may be served from a remembered record, and when to read it again.
//
// A record is trusted for a second. One that is in use is read again after half of that, so calls
// wait for no read. A store that fails that read, or takes the other half over it, is down, and
// that excuses serving the old record for as long as the evidence is recent.
class Freshness {
 public:
  static constexpr absl::Duration kTrustedFor = absl::Seconds(1);
  static constexpr absl::Duration kPatience = absl::Milliseconds(500);

  bool Trusted(absl::Time now) const { return Within(kTrustedFor, seen_, now); }
  bool Excused(absl::Time now) const { return Overdue(now) || Within(kTrustedFor, down_, now); }

  bool WantsRead(absl::Time now) const {
    return !asked_ && !Within(kTrustedFor - kPatience, std::max(seen_, down_), now);
  }

  // When the read that is under way was asked for, and how many have ended.
  std::optional<absl::Time> asked() const { return asked_; }
  int64_t answers() const { return answers_; }

  // The store held the record at `time` or later.
  void Saw(absl::Time time) {
    seen_ = time;
    down_ = absl::InfinitePast();
  }

  void Ask(absl::Time now) { asked_ = now; }

  void Answer(bool unreachable, absl::Time now) {
    if (unreachable || Overdue(now)) down_ = now;
    asked_.reset();
    ++answers_;
  }

 private:
  // A clock that is set back stretches no period.
  static bool Within(absl::Duration period, absl::Time start, absl::Time now) {
    return start <= now && now < start + period;
  }

  bool Overdue(absl::Time now) const { return asked_ && now >= *asked_ + kPatience; }

  absl::Time seen_ = absl::InfinitePast();
  absl::Time down_ = absl::InfinitePast();
  std::optional<absl::Time> asked_;
  int64_t answers_ = 0;
};

}  // namespace sparsewire
