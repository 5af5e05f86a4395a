#pragma once

#include <string>

#include "absl/status/status.h"

namespace sparsewire::echo {

// Answers each call with the very slices of its request, on `threads` completion queues. Prints its
// address once it listens, and returns on SIGINT or SIGTERM.
absl::Status Serve(const std::string& address, int threads);

}  // namespace sparsewire::echo
