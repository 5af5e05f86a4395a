#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "tests/load/tally.h"

namespace sparsewire::load {

// Latency and goodput against the load that was really offered.
struct Chart {
  std::string title;
  absl::Duration deadline;
  double capacity = 0;
  std::vector<Figures> runs;

  // It has no background, and reads on light and dark pages.
  std::string Svg() const;
};

}  // namespace sparsewire::load
