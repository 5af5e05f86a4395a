#pragma once

#include <memory>
#include <string>

#include "core/canonical_csr.h"

namespace sparsewire {

// A version of a matrix in memory.
struct LoadedVersion {
  std::string version;
  CanonicalCsr csr;
};

// Pins the version in memory, whatever happens to its name.
using MatrixHandle = std::shared_ptr<LoadedVersion>;

}  // namespace sparsewire
