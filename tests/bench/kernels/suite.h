// The generated matrices that kernels are timed on.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"

namespace sparsewire::bench {

struct Case {
  std::string name;
  std::function<absl::StatusOr<CanonicalCsr>(DType)> make;
};

// `scale` multiplies the number of entries: 1 for a GPU, and 0.1 for a CPU.
std::vector<Case> GeneratedSuite(double scale);

// Seeded, and uniform in [-1, 1).
Elements RandomValues(DType dtype, int64_t count, uint64_t seed);

}  // namespace sparsewire::bench
