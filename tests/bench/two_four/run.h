#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace sparsewire::bench {

// The command line of `two-four`, whose help explains these. peers.py takes the same lists.
struct TwoFourOptions {
  std::vector<std::string> dtypes = {"f16", "bf16", "i8"};
  std::vector<std::string> shapes = {"4096x4096", "14336x4096", "8192x8192"};
  std::vector<int64_t> widths = {16, 64, 256, 1024, 8192};
  std::vector<std::string> works = {"product", "swiglu", "compress"};
  bool every_kernel = false;
  std::string backend = "auto";
  std::string json;
};

// Prints each case as it is timed, and rewrites the file. A kernel that fails makes an error at the
// end.
absl::Status TimeTwoFour(const TwoFourOptions& options);

}  // namespace sparsewire::bench
