#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace sparsewire::bench {

// The command line of `conv`, whose help explains these.
struct ConvOptions {
  int64_t images = 32;
  std::string filter;
  std::string kernel;
  std::string backend = "auto";
  std::string json;
};

// Prints each layer as it is timed. A wrong result is an error.
absl::Status TimeConvolutions(const ConvOptions& options);

}  // namespace sparsewire::bench
