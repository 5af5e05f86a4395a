#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/stop_signals.h"

namespace grpc {
class ServerBuilder;
}

namespace sparsewire::echo {

// Answers each call with the very slices of its request, on `threads` completion queues.
absl::Status ServeRaw(int threads);

// Listens on a free loopback port and prints the address, and exits on a signal.
// `tuned` gives gRPC the settings that Sparsewire does.
absl::Status ServeUntilStopped(grpc::ServerBuilder& builder, bool tuned, const StopSignals& signals,
                               absl::FunctionRef<void()> started);

}  // namespace sparsewire::echo
