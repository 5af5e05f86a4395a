#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// CSR on all cores. A row's entries go to four sums by turns, whatever the width.
extern const Kernel kThreadedKernel;

}  // namespace sparsewire
