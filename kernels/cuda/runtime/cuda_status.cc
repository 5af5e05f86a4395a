#include "kernels/cuda/runtime/cuda_status.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace sparsewire {
namespace {

// After one of these, CUDA is of no more use to the process.
constexpr std::array kSticky = {cudaErrorContained,          cudaErrorIllegalAddress,
                                cudaErrorLaunchTimeout,      cudaErrorAssert,
                                cudaErrorHardwareStackError, cudaErrorIllegalInstruction,
                                cudaErrorMisalignedAddress,  cudaErrorInvalidAddressSpace,
                                cudaErrorInvalidPc,          cudaErrorLaunchFailure,
                                cudaErrorTensorMemoryLeak,   cudaErrorMpsClientTerminated,
                                cudaErrorExternalDevice,     cudaErrorECCUncorrectable,
                                cudaErrorNvlinkUncorrectable};

Reason ReasonFor(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return reason::kOutOfMemory;
  return std::ranges::count(kSticky, error) > 0 ? reason::kDeviceLost : reason::kDeviceFailure;
}

}  // namespace

absl::Status ToStatus(cudaError_t error) {
  if (error == cudaSuccess) return absl::OkStatus();
  cudaGetLastError();  // Or the next launch on this thread would report it again.
  return Error(ReasonFor(error), "CUDA error ", error, ": ", cudaGetErrorString(error));
}

absl::Status ToStatus(cusparseStatus_t error) {
  if (error == CUSPARSE_STATUS_SUCCESS) return absl::OkStatus();
  return Error(
      error == CUSPARSE_STATUS_ALLOC_FAILED ? reason::kOutOfMemory : reason::kDeviceFailure,
      "cuSPARSE error ", error, ": ", cusparseGetErrorString(error));
}

}  // namespace sparsewire
