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

  // Starts to wait for a message, of `bytes` if that is known. gRPC shows no progress within one,
  // so a large message has some more time, but a peer cannot buy any amount with its size.
  void Begin(absl::Time now, int64_t bytes) {
    since_ = now;
    due_ = now + left_ + std::min(TimeFor(bytes), 2 * most_);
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
