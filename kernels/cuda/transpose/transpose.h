#pragma once

#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

// A stable sort of the entries by column, which leaves every row of the result sorted.
ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a);

}  // namespace sparsewire
