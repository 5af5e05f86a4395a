// A product with any window, on CSR as it is.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/resident_csr.h"
#include "kernels/window.h"

namespace sparsewire::plain {

// See Lane::Product.
cudaError_t LaunchConvolution(const ResidentCsr& a, const Window& x, const Epilogue& epilogue,
                              MutableView y, cudaStream_t stream);

}  // namespace sparsewire::plain
