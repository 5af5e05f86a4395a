#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire::cli {

struct SpyArguments {
  std::string reference;
  std::string output;
  int size = 1024;  // Pixels on the longer side.
};

struct Drawn {
  std::string name;
  VersionInfo version;
  std::string output;
  int64_t width = 0;
  int64_t height = 0;
};

// Writes a PNG of the pattern, whole or not at all. The matrix is not downloaded.
absl::StatusOr<Drawn> Run(const Client& client, const SpyArguments& arguments);

}  // namespace sparsewire::cli
