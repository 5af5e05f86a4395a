#include "server/scheduler/admission.h"

#include <utility>

#include "core/error.h"

namespace sparsewire {

absl::StatusOr<ByteBudget::Reservation> Admission::Admit(int64_t bytes) {
  bytes = SaturatingSum(bytes, kBytesOfAnyCall);
  if (bytes > limit()) {
    return Error(reason::kTooLarge, "the call needs ", bytes == kSaturated ? "over " : "", bytes,
                 " bytes of memory, but max_admitted_bytes is ", limit());
  }
  if (auto reservation = budget_.Reserve(bytes)) return *std::move(reservation);
  return Error(reason::kOverloaded, "the call needs ", bytes,
               " bytes of memory, and other calls hold ", admitted(), " of ", limit(),
               "; try again shortly");
}

}  // namespace sparsewire
