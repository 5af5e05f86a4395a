// Describes memory to Hopper's copy engines.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "core/view.h"
#include "kernels/window.h"

namespace sparsewire::two_four {

// For boxes of `lines` rows by `line_bytes`, 32 or 128, of a row-major matrix of 8 or 16-bit
// elements. They are swizzled in shared memory.
cudaError_t MapBoxes(View matrix, int line_bytes, int lines, CUtensorMap& map);

// The same for 128 bytes of channels, of `pixels` successive columns of a window.
cudaError_t MapPixels(const Window& x, int pixels, CUtensorMap& map);

}  // namespace sparsewire::two_four
