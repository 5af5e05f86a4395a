#pragma once

#include <memory>
#include <span>

#include "absl/status/status.h"
#include "kernels/backend.h"

namespace sparsewire {

// Runs and checks small products on each of the back end's `lanes`, which are idle, so that no call
// waits for the default kernels to be loaded or for a first block of staging memory. It keeps
// nothing of the budgets, and leaves out a product for which they are too small.
absl::Status WarmUp(Backend& backend, std::span<const std::unique_ptr<Lane>> lanes);

}  // namespace sparsewire
