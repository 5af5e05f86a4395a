#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// Short diagonals that 16 rows share, as layout.h describes. It declines a large matrix that has
// many entries off them.
extern const Kernel kDiagonalsKernel;

}  // namespace sparsewire
