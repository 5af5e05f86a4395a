#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace sparsewire::bench {

// The command line of `kernels`, whose help explains these. Empty ones take their defaults.
struct RunOptions {
  std::vector<std::string> files;
  std::vector<std::string> sets;
  std::vector<std::string> filters;
  std::vector<std::string> works;
  std::vector<int64_t> widths;
  bool every_kernel = false;
  std::vector<std::string> kernels;
  std::string backend = "auto";
  std::optional<double> scale;
  std::string json;
  std::string chart;
};

// Prints each case as it is timed, and rewrites the files after each matrix, so that a run which is
// cut short loses little. A matrix or a kernel of ours that fails makes an error at the end.
absl::Status TimeKernels(const RunOptions& options);

}  // namespace sparsewire::bench
