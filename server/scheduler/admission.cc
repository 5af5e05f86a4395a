#include "server/scheduler/admission.h"

#include <optional>
#include <utility>

#include "core/error.h"

namespace sparsewire {

absl::StatusOr<ByteBudget::Reservation> Admission::Admit(int64_t bytes) {
  ByteBudget::Reservation admitted;
  RETURN_IF_ERROR(AdmitMore(admitted, SaturatingSum(bytes, kBytesOfAnyCall)));
  return admitted;
}

absl::Status Admission::AdmitMore(ByteBudget::Reservation& admitted, int64_t bytes) {
  const int64_t total = SaturatingSum(admitted.bytes(), bytes);
  if (total > limit()) {
    return Error(reason::kTooLarge, "the call needs ", total == kSaturated ? "over " : "", total,
                 " bytes of memory, but max_admitted_bytes is ", limit());
  }
  std::optional<ByteBudget::Reservation> more = budget_.Reserve(bytes);
  if (!more) {
    return Error(reason::kOverloaded, "the call needs ", total,
                 " bytes of memory, and calls in progress hold ", budget_.used(), " of ", limit(),
                 "; try again shortly");
  }
  admitted.Absorb(*std::move(more));
  return absl::OkStatus();
}

}  // namespace sparsewire
