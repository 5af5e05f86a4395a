// Between the messages of iteration.proto and core's types.
#pragma once

#include "absl/status/statusor.h"
#include "core/iteration_settings.h"
#include "sparsewire/v1/iteration.pb.h"

namespace sparsewire {

// Errors start with the name of the field at fault. The values are CheckSettings' to check.
absl::StatusOr<SolveSettings> DecodeSettings(const v1::SolveSettings& message);
PageRankSettings DecodeSettings(const v1::PageRankSettings& message);

v1::SolveSettings EncodeSettings(const SolveSettings& settings);
v1::PageRankSettings EncodeSettings(const PageRankSettings& settings);

// A stop that this release does not know is read as a breakdown, and so never as an answer.
Convergence DecodeConvergence(const v1::Convergence& message);
v1::Convergence EncodeConvergence(const Convergence& convergence);

}  // namespace sparsewire
