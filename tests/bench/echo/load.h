#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "client/cli/closed_loop.h"

namespace sparsewire::echo {

struct LoadOptions {
  std::string address;
  int64_t bytes = 0;  // Each way.
  int concurrency = 64;
  int connections = 8;
  absl::Duration duration = absl::Seconds(5);
};

// Drives an echo server as `sparsewire load` drives a real one, and checks every byte that returns.
// Nothing is copied outside gRPC.
LoopResult LoadRaw(const LoadOptions& options);

std::string Noise(int64_t bytes, uint64_t seed);

}  // namespace sparsewire::echo
