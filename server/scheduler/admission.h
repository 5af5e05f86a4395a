#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/byte_budget.h"

namespace sparsewire {

// Bounds the memory of the calls in progress. Thread-safe.
class Admission {
 public:
  // What every call is charged besides, for its state here and in gRPC. It bounds their number.
  static constexpr int64_t kBytesOfAnyCall = 16 * kKiB;

  explicit Admission(int64_t limit) : budget_(limit) {}

  // TOO_LARGE if the call could never fit, and OVERLOADED if it could once others have ended.
  absl::StatusOr<ByteBudget::Reservation> Admit(int64_t bytes);

  // The same for a call that has learnt that it needs more than it has `admitted`.
  absl::Status AdmitMore(ByteBudget::Reservation& admitted, int64_t bytes);

  int64_t limit() const { return budget_.limit(); }
  int64_t admitted() const { return budget_.used(); }

 private:
  ByteBudget budget_;
};

}  // namespace sparsewire
