// Lane::Sample on CUDA.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/positions.h"
#include "kernels/window.h"

namespace sparsewire {

// A thread takes one position, over a part of the pixels. There are parts enough to fill a GPU.
constexpr int64_t SampleSplits(View dy, const Window& x, View sums) {
  constexpr int64_t kThreads = 1 << 20;
  const int64_t wanted = x.split_hint > 0 ? x.split_hint : DivideUp(kThreads, sums.rows());
  // Whatever the hint, no thread should hold the lane for long.
  constexpr int64_t kMostPixels = 1 << 16;
  return std::min(std::max(wanted, DivideUp(dy.columns(), kMostPixels)),
                  MostSampleSplits(dy, x, sums));
}

// With several splits, `parts` has room for the sums of each.
cudaError_t LaunchSample(const Positions& positions, View dy, const Window& x, int64_t splits,
                         std::byte* parts, MutableView sums, cudaStream_t stream);

}  // namespace sparsewire
