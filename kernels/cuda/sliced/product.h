#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/epilogue.h"
#include "core/view.h"
#include "kernels/cuda/sliced/layout.h"

namespace sparsewire::sliced {

// One pass over the matrix takes a cache line of each row of y. Wider passes read the matrix less
// often, but fit fewer rows of x in the caches, and measured no faster.
inline constexpr int64_t kPassBytes = 128;

// y = epilogue(a x), for columns of operands that are at most kPassBytes wide. `partials` has a row
// for each partial sum, as wide as y's and padded in the same way.
cudaError_t LaunchProduct(const Matrix& a, View x, const Epilogue& epilogue, MutableView partials,
                          MutableView y, cudaStream_t stream);

}  // namespace sparsewire::sliced
