// The results as a terminal shows them, a line at a time as the run goes on.
#pragma once

#include <string>

#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

std::string Heading(const Results& results, double bandwidth);

// One line, and one more for each kernel that failed.
std::string Lines(const Measurement& measurement, bool every_kernel);

// For each set and work, the geometric mean of the speed-ups, their worst, and each width's mean.
std::string SummaryLines(const Results& results);

// Text that may hold the name of a user's file: quoted and escaped, unless it is plain ASCII.
std::string Printable(const std::string& name);

}  // namespace sparsewire::bench
