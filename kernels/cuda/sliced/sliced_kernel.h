#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// Our SpMV and SpMM, on the layout that layout.h describes.
extern const Kernel kSlicedKernel;

}  // namespace sparsewire
