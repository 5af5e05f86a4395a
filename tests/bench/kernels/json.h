#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

// Every timing, with the figures that follow from them.
std::string ToJson(const Results& results);

// The inverse, from a file. Errors name it.
absl::StatusOr<Results> ReadResults(const std::string& path);

}  // namespace sparsewire::bench
