#pragma once

#include <string>

#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

// A self-contained SVG with a row for each work and set: a bar from 1x to the geometric mean, and a
// dot for each case. It has no background, and reads on light and dark pages alike.
std::string Chart(const Results& results);

}  // namespace sparsewire::bench
