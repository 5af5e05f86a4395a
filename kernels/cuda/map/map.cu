#include "core/product_types.h"
#include "kernels/cuda/map/map.h"
#include "kernels/cuda/runtime/for_each.cuh"

namespace sparsewire {
namespace {

// Threads run along rows. Operands are skinny, so a column-major side is still touched in whole
// sectors by each block, and the caches join the pieces.
template <typename P, typename Y>
cudaError_t Map(View p, Epilogue epilogue, MutableView y, cudaStream_t stream) {
  return ForEach(y.layout.size(), stream, [=] __device__(int64_t index) {
    const int64_t row = index / y.columns();
    const int64_t column = index - row * y.columns();
    y.At<Y>(row, column) = epilogue.ResultAt<Y, P>(p, row, column);
  });
}

}  // namespace

cudaError_t LaunchMap(View p, const Epilogue& epilogue, MutableView y, cudaStream_t stream) {
  return VisitMapTypes(p.dtype, y.dtype, [&]<typename P, typename Y>(P, Y) {
    return Map<P, Y>(p, epilogue, y, stream);
  });
}

}  // namespace sparsewire
