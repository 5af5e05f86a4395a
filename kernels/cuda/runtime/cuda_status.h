#pragma once

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "absl/status/status.h"

namespace sparsewire {

// OUT_OF_MEMORY or DEVICE_FAILURE, with the library's text and the place of the call.
absl::Status ToStatus(cudaError_t error, const char* file = __builtin_FILE(),
                      int line = __builtin_LINE());
absl::Status ToStatus(cusparseStatus_t error, const char* file = __builtin_FILE(),
                      int line = __builtin_LINE());

}  // namespace sparsewire
