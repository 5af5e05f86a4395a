#pragma once

#include <cuda_runtime.h>

#include <atomic>

#include "kernels/cuda/runtime/device.h"

namespace sparsewire {

// Lets a kernel's blocks ask for all the shared memory that the GPU allows one, where 48 KiB is
// the usual limit.
template <auto kKernel>
cudaError_t AllowAllSharedMemory() {
  static std::atomic<bool> allowed = false;
  if (allowed) return cudaSuccess;
  int most = 0;
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, kDevice);
  const cudaError_t error =
      cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  allowed = error == cudaSuccess;
  return error;
}

}  // namespace sparsewire
