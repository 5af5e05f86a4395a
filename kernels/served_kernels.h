#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "kernels/backend.h"

namespace sparsewire {

// What a planner may choose from, unless the user names others. That is all but cuSPARSE's SpMV,
// which can give a wrong answer: see cusparse_kernels.h.
inline std::vector<Kernel> ServedKernels(const Backend& backend) {
  std::vector<Kernel> kernels(backend.kernels().begin(), backend.kernels().end());
  std::erase_if(kernels,
                [](const Kernel& each) { return absl::StartsWith(each.name, "cusparse_spmv"); });
  return kernels;
}

// What serves a width until it is tuned. `kernels` has an instant one that fits.
inline const Kernel& DefaultKernel(std::span<const Kernel> kernels, int64_t width) {
  return *std::ranges::find_if(
      kernels, [width](const Kernel& each) { return each.instant && each.Fits(width); });
}

}  // namespace sparsewire
