#pragma once

#include <span>
#include <string>

#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

// Tables for the docs: the summary, the speed-up of every case in each set, and all the figures of
// the cases in `detailed_works`.
std::string Markdown(const Results& results, std::span<const std::string> detailed_works);

}  // namespace sparsewire::bench
