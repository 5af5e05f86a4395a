#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// CSR on all cores, with the rows dealt out by their entries.
extern const Kernel kThreadedKernel;

}  // namespace sparsewire
