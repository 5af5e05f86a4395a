#pragma once

#include "absl/status/status.h"

namespace sparsewire::echo {

// Answers each call with the very slices of its request, on `threads` completion queues. Prints its
// loopback address once it listens, and returns on SIGINT or SIGTERM.
absl::Status Serve(int threads);

}  // namespace sparsewire::echo
