#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/time/time.h"
#include "core/sizes.h"

namespace sparsewire {

// How long the server will wait for one call's peer to send or take a message. Waiting uses
// patience up and bytes restore it, so a peer that only trickles runs out like one that is silent.
class Patience {
 public:
  static constexpr int64_t kSlowestBytesPerSecond = 64 * kKiB;

  explicit Patience(absl::Duration most) : most_(most), left_(most) {}

  // Starts to wait for a message, of `bytes` if that is known.
  void Begin(absl::Time now, int64_t bytes) {
    since_ = now;
    due_ = now + left_ + TimeFor(bytes);
  }

  void End(absl::Time now, int64_t bytes) {
    left_ = std::min(most_, left_ + TimeFor(bytes) - (now - since_));
    due_ = absl::InfiniteFuture();
  }

  bool IsExhausted(absl::Time now) const { return now >= due_; }

 private:
  static absl::Duration TimeFor(int64_t bytes) {
    return absl::Seconds(bytes) / kSlowestBytesPerSecond;
  }

  absl::Duration most_;
  absl::Duration left_;
  absl::Time since_;
  absl::Time due_ = absl::InfiniteFuture();
};

}  // namespace sparsewire
