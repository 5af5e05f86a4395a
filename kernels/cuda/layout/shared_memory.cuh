#pragma once

#include <cuda_runtime.h>

#include "kernels/cuda/runtime/device.h"

namespace sparsewire {

// Lets a kernel's blocks ask for all the shared memory that the GPU allows one, where 48 KiB is
// the usual limit.
template <auto kKernel>
cudaError_t AllowAllSharedMemory() {
  static const cudaError_t kError = [] {
    int most = 0;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, kDevice);
    return cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  }();
  return kError;
}

}  // namespace sparsewire
