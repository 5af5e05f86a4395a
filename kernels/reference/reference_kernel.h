#pragma once

#include "kernels/kernel.h"

namespace sparsewire {

// The oracle for every other kernel: serial, on the host, and short enough to check by eye.
extern const Kernel kReferenceKernel;

}  // namespace sparsewire
