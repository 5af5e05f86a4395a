#pragma once

#include <cuda_runtime_api.h>

#include "absl/status/statusor.h"
#include "core/error.h"
#include "kernels/cuda/runtime/cuda_status.h"
#include "kernels/cuda/runtime/owned.h"

namespace sparsewire {

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;

// A stream that never waits for the default one.
inline absl::StatusOr<Stream> NewStream() {
  cudaStream_t stream = nullptr;
  RETURN_IF_ERROR(ToStatus(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)));
  return Stream(stream);
}

}  // namespace sparsewire
