#include "kernels/cuda/runtime/cuda_status.h"

#include <filesystem>

#include "core/error.h"

namespace sparsewire {
namespace {

absl::Status Failure(bool out_of_memory, const char* library, const char* text, const char* file,
                     int line) {
  return Error(out_of_memory ? reason::kOutOfMemory : reason::kDeviceFailure, library, ": ", text,
               " (", std::filesystem::path(file).filename().string(), ":", line, ")");
}

}  // namespace

absl::Status ToStatus(cudaError_t error, const char* file, int line) {
  if (error == cudaSuccess) return absl::OkStatus();
  cudaGetLastError();  // Or the next launch on this thread would report it again.
  return Failure(error == cudaErrorMemoryAllocation, "CUDA", cudaGetErrorString(error), file, line);
}

absl::Status ToStatus(cusparseStatus_t error, const char* file, int line) {
  if (error == CUSPARSE_STATUS_SUCCESS) return absl::OkStatus();
  return Failure(error == CUSPARSE_STATUS_ALLOC_FAILED, "cuSPARSE", cusparseGetErrorString(error),
                 file, line);
}

}  // namespace sparsewire
