#include "kernels/faults.h"

#include <cstring>
#include <string>

#include "absl/strings/cord.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// The payload never leaves the process.
constexpr absl::string_view kShortageKey = "sparsewire/shortage";

}  // namespace

bool IsDeviceLost(const absl::Status& status) {
  return status.code() == reason::kDeviceLost.code && ReasonOf(status) == reason::kDeviceLost.name;
}

absl::Status Shortage::ToStatus() const {
  absl::Status status =
      Error(reason::kOutOfMemory, wanted, " more bytes of ", of_workspace ? "workspace" : "memory",
            " are needed, but ", used, " of ", limit, " are in use");
  status.SetPayload(kShortageKey, absl::Cord(absl::string_view(reinterpret_cast<const char*>(this),
                                                               sizeof(*this))));
  return status;
}

std::optional<Shortage> Shortage::Of(const absl::Status& status) {
  const auto payload = status.GetPayload(kShortageKey);
  if (!payload) return std::nullopt;
  Shortage shortage;
  std::memcpy(&shortage, std::string(*payload).data(), sizeof(shortage));
  return shortage;
}

absl::Status NeverFits(int64_t needed, int64_t limit) {
  return Error(reason::kTooLarge, "the call needs at least ", needed,
               " bytes of resident memory at once, but the server has ", limit);
}

absl::Status Attempt(Lane& lane, absl::FunctionRef<absl::Status()> work) {
  const absl::Status status = CatchBadAlloc(work);
  if (status.ok()) return absl::OkStatus();
  lane.Fail(status);
  return lane.Wait();
}

}  // namespace sparsewire
