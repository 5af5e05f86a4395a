#pragma once

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "absl/status/status.h"

namespace sparsewire {

// OUT_OF_MEMORY or DEVICE_FAILURE, with the library's own words.
absl::Status ToStatus(cudaError_t error);
absl::Status ToStatus(cusparseStatus_t error);

}  // namespace sparsewire
