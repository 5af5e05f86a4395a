#pragma once

#include <cuda_runtime_api.h>

#include "kernels/iteration/sweep.h"

namespace sparsewire {

// See Lane::Run.
cudaError_t LaunchSweep(SweepPass pass, const Sweep& sweep, cudaStream_t stream);

}  // namespace sparsewire
