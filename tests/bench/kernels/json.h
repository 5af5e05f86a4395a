#pragma once

#include <string>

#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

// Every timing, with the figures that follow from them.
std::string ToJson(const Results& results);

}  // namespace sparsewire::bench
