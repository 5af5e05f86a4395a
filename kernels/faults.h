// How work on a lane fails.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/lane.h"

namespace sparsewire {

// Whether the reason is kDeviceLost: nothing more can run in this process.
bool IsDeviceLost(const absl::Status& status);

// An allocation that one of the back end's budgets refused.
struct Shortage {
  bool of_workspace = false;
  int64_t wanted = 0;
  int64_t used = 0;
  int64_t limit = 0;

  // kOutOfMemory, from which Of gets this back.
  absl::Status ToStatus() const;

  // None for any other failure, as when the driver or the host has no memory.
  static std::optional<Shortage> Of(const absl::Status& status);
};

// kTooLarge, for work that needs more resident memory than the budget has in all.
absl::Status NeverFits(int64_t needed, int64_t limit);

// Runs `work`, which ends with a Wait if it succeeds. If it fails, or the host refuses it an
// allocation, this waits for the lane, so that what the caller holds outlives what was enqueued.
absl::Status Attempt(Lane& lane, absl::FunctionRef<absl::Status()> work);

}  // namespace sparsewire
