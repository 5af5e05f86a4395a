#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/sizes.h"

namespace sparsewire {

// Bounds the number and the memory of the calls in progress, and shares both out between
// principals. Thread-safe.
//
// Half of each limit goes to whoever asks. Past that, a principal gets no more than an equal share,
// among all that have a call in progress or were refused one in the last second, except for its
// first call. The shares add up to seven eighths, which leaves room for a newcomer.
class Admission {
  class Ledger;

 public:
  struct Limits {
    int64_t calls = kSaturated;
    int64_t bytes = kSaturated;
  };

  // One call's place and bytes, until it is destroyed. It may outlive the Admission.
  class Permit {
   public:
    Permit(std::shared_ptr<Ledger> ledger, std::string principal);
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

    const std::string& principal() const { return principal_; }

    // For a call that has learnt that it needs more. Fails as Admit does.
    absl::Status Grow(int64_t bytes);

   private:
    friend class Ledger;

    const std::shared_ptr<Ledger> ledger_;
    const std::string principal_;
    int64_t bytes_ = 0;  // 0 until it is admitted.
    absl::Time since_;
  };

  // What every call is charged besides, for its state here and in gRPC.
  static constexpr int64_t kBytesOfAnyCall = 16 * kKiB;

  explicit Admission(Limits limits, std::function<absl::Time()> clock = absl::Now);

  // TOO_LARGE if the call could never fit, and OVERLOADED, with a retry hint, if it could once
  // others have ended.
  absl::StatusOr<std::shared_ptr<Permit>> Admit(std::string principal, int64_t bytes);

  const Limits& limits() const;
  int64_t calls() const;
  int64_t bytes() const;

 private:
  const std::shared_ptr<Ledger> ledger_;
};

// OVERLOADED, with a hint to try again after about `pause`.
absl::Status Overloaded(absl::string_view why, absl::Duration pause);

}  // namespace sparsewire
