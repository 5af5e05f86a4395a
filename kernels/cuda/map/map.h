#pragma once

#include <cuda_runtime_api.h>

#include "core/epilogue.h"
#include "core/view.h"

namespace sparsewire {

// See Lane::Map.
cudaError_t LaunchMap(View p, const Epilogue& epilogue, MutableView y, cudaStream_t stream);

}  // namespace sparsewire
