#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// Cache-sized tiles with 16-bit indices, as layout.h describes.
extern const Kernel kTilesKernel;

}  // namespace sparsewire
