#pragma once

#include <cstdlib>
#include <filesystem>

namespace sparsewire {

// Where the recorded answers of other libraries are.
inline std::filesystem::path GoldensDirectory() {
  const char* source = std::getenv("SPARSEWIRE_SOURCE_DIR");
  return std::filesystem::path(source != nullptr ? source : SPARSEWIRE_BUILT_SOURCE_DIR) /
         "tests/goldens";
}

}  // namespace sparsewire
