// Neighbouring threads have neighbouring positions. So they read nearby channels of one pixel of
// the images, and mostly the same element of dy.
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/sample/sample.h"

namespace sparsewire {
namespace {

template <typename X>
__device__ Sum<X> SumPixels(const Positions& positions, int64_t position, const View& dy,
                            const Window& x, int32_t begin, int32_t end) {
  const int32_t row = PartitionPoint(
      positions.shape.rows, [&](int64_t each) { return positions.RowStart(each + 1) <= position; });
  const int32_t column = positions.Column(row, position);
  const int32_t tap = column / x.block_columns;
  const X* channel = x.Channels<X>(0, row / x.block_rows) + column % x.block_columns;
  Sum<X> sum = 0;
  Pixel pixel = x.PixelOf(begin);
#pragma unroll 4
  for (int32_t j = begin; j < end; ++j, pixel = x.After(pixel)) {
    const int32_t source = x.Source(pixel, tap);
    if (source < 0) continue;
    sum = MultiplyAdd(sum, Cast<Sum<X>>(dy.At<X>(row, j)),
                      Cast<Sum<X>>(channel[source * x.images.layout.row_stride]));
  }
  return sum;
}

template <typename X>
cudaError_t Launch(Positions positions, View dy, Window x, int64_t splits, Sum<X>* parts,
                   Sum<X>* sums, cudaStream_t stream) {
  const int64_t count = positions.count;
  Sum<X>* to = splits > 1 ? parts : sums;
  const cudaError_t error = ForEach(splits * count, stream, [=] __device__(int64_t index) {
    const int64_t split = index / count;
    to[index] = SumPixels<X>(positions, index % count, dy, x, dy.columns() * split / splits,
                             dy.columns() * (split + 1) / splits);
  });
  if (error != cudaSuccess || splits == 1) return error;
  return ForEach(count, stream, [=] __device__(int64_t position) {
    Sum<X> sum = 0;
    for (int64_t split = 0; split < splits; ++split) sum += parts[split * count + position];
    sums[position] = sum;
  });
}

}  // namespace

cudaError_t LaunchSample(const Positions& positions, View dy, const Window& x, int64_t splits,
                         std::byte* parts, MutableView sums, cudaStream_t stream) {
  return VisitRealFloat(dy.dtype, [&]<typename X>(X) {
    return Launch<X>(positions, dy, x, splits, reinterpret_cast<Sum<X>*>(parts),
                     reinterpret_cast<Sum<X>*>(sums.data), stream);
  });
}

}  // namespace sparsewire
