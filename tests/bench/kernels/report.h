#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/bench/kernels/measurement.h"

namespace sparsewire::bench {

// The command line of `report`, whose help explains these. An empty list leaves nothing out.
struct ReportOptions {
  std::vector<std::string> files;
  std::vector<std::string> sets;
  std::vector<std::string> works;
  std::vector<std::string> detailed_works;
  std::string chart;
};

// Puts runs together as Markdown, which it prints, and a chart. A case that was timed again counts
// as it was last. Refuses runs of different devices or kinds, and a case in which ours failed.
absl::Status Report(const ReportOptions& options);

}  // namespace sparsewire::bench
