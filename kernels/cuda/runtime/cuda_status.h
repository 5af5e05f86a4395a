#pragma once

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "absl/status/status.h"

namespace sparsewire {

// OUT_OF_MEMORY, DEVICE_LOST or DEVICE_FAILURE, with the library's own words. cuSPARSE never says
// that the device is lost, so its errors go to a lane, whose Wait finds that out.
absl::Status ToStatus(cudaError_t error);
absl::Status ToStatus(cusparseStatus_t error);

}  // namespace sparsewire
