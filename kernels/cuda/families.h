#pragma once

#include <span>

#include "kernels/kernel.h"

namespace sparsewire {

// Our CUDA kernels. Each has a folder, whose layout.h or plan.h says what it is for and how it
// works.
std::span<const Kernel> CudaFamilies();

}  // namespace sparsewire
