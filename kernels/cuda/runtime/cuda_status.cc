#include "kernels/cuda/runtime/cuda_status.h"

#include "core/error.h"

namespace sparsewire {

absl::Status ToStatus(cudaError_t error) {
  if (error == cudaSuccess) return absl::OkStatus();
  cudaGetLastError();  // Or the next launch on this thread would report it again.
  return Error(error == cudaErrorMemoryAllocation ? reason::kOutOfMemory : reason::kDeviceFailure,
               "CUDA error ", error, ": ", cudaGetErrorString(error));
}

absl::Status ToStatus(cusparseStatus_t error) {
  if (error == CUSPARSE_STATUS_SUCCESS) return absl::OkStatus();
  return Error(
      error == CUSPARSE_STATUS_ALLOC_FAILED ? reason::kOutOfMemory : reason::kDeviceFailure,
      "cuSPARSE error ", error, ": ", cusparseGetErrorString(error));
}

}  // namespace sparsewire
