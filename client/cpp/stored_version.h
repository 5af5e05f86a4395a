#pragma once

#include <cstdint>
#include <string>

namespace sparsewire {

// What a write has made.
struct StoredVersion {
  std::string version;
  int64_t generation = 0;  // Of the name, just after the write.
};

}  // namespace sparsewire
