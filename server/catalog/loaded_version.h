#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "core/canonical_csr.h"
#include "kernels/planner/planner.h"

namespace sparsewire {

// A version of a matrix in memory, with its plans.
struct LoadedVersion {
  std::string version;
  CanonicalCsr csr;
  Planner planner;

  LoadedVersion(std::string id, CanonicalCsr matrix, std::span<const Kernel> kernels)
      : version(std::move(id)), csr(std::move(matrix)), planner(csr, kernels) {}
};

// Pins the version in memory, whatever happens to its name.
using MatrixHandle = std::shared_ptr<LoadedVersion>;

}  // namespace sparsewire
