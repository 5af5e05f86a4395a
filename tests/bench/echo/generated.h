// The echo that gRPC's generated code makes of a message with one bytes field, at both ends.
#pragma once

#include "absl/status/status.h"
#include "tests/bench/echo/load.h"

namespace sparsewire::echo {

// `tuned` gives gRPC the settings that Sparsewire does, and otherwise it keeps its own.
absl::Status ServeGenerated(bool tuned);

// With one caller.
LoopResult LoadGenerated(const LoadOptions& options, bool tuned);

}  // namespace sparsewire::echo
