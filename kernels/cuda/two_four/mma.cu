// mma.cuh on a matrix. Blocks that split the depth leave their sums in memory, and a second launch
// adds and stores them.
#include "kernels/cuda/two_four/mma.cuh"

namespace sparsewire::two_four {
namespace {

using mma::kThreads;
using mma::Shape;
using mma::SumsOf;

template <typename S>
__device__ void FetchX(const Product& product, int32_t first_column, int32_t chunk,
                       std::byte* stage) {
  using A = typename S::A;
  const View lines = S::kByRows ? product.x : product.x.Transposed();
  const int64_t first_line = S::kByRows ? int64_t{chunk} * S::kDepth : first_column;
  const int64_t start = (S::kByRows ? first_column : int64_t{chunk} * S::kDepth) * sizeof(A);
  for (int at = threadIdx.x * kWidestLoad; at < S::kLines * S::kLineBytes;
       at += kThreads * kWidestLoad) {
    const int64_t line = first_line + at / S::kLineBytes;
    const int64_t byte = start + at % S::kLineBytes;
    const int64_t left = line < lines.rows() ? lines.columns() * int64_t{sizeof(A)} - byte : 0;
    mma::StartCopy(stage + at / S::kLineBytes * S::kLineStride + at % S::kLineBytes,
                   lines.data + (left > 0 ? line * lines.layout.row_stride * sizeof(A) + byte : 0),
                   max(min(left, int64_t{kWidestLoad}), int64_t{0}));
  }
}

template <typename S>
__device__ SumsOf<S> SumSplit(const Product& product, int32_t row_tile, int32_t first_column) {
  const int32_t first = int64_t{product.a.chunks} * blockIdx.y / gridDim.y;
  const int32_t count = int64_t{product.a.chunks} * (blockIdx.y + 1) / gridDim.y - first;
  return mma::SumChunks<S>(product, row_tile, first, count, [&](int32_t chunk, std::byte* stage) {
    FetchX<S>(product, first_column, chunk, stage);
  });
}

// With `splits_done`, it only adds and stores the partial sums of that many.
template <typename S>
__global__ void __launch_bounds__(kThreads, 2)
    Multiply(const __grid_constant__ Product product, uint4* partials, int splits_done) {
  const uint32_t column_tiles = DivideUp(product.y.columns(), S::kColumns);
  const int32_t row_tile = blockIdx.x / column_tiles;
  const int32_t first_column = blockIdx.x % column_tiles * S::kColumns;
  const auto partial = [&](int64_t split, int quad) -> uint4& {
    return partials[((split * gridDim.x + blockIdx.x) * SumsOf<S>::kQuads + quad) * kThreads +
                    threadIdx.x];
  };
  SumsOf<S> sums = splits_done > 0 ? SumsOf<S>{} : SumSplit<S>(product, row_tile, first_column);
  if (gridDim.y > 1) {
#pragma unroll
    for (int i = 0; i < sums.kQuads; ++i) partial(blockIdx.y, i) = sums.Quad(i);
    return;
  }
  for (int split = 0; split < splits_done; ++split) {
#pragma unroll
    for (int i = 0; i < sums.kQuads; ++i)
      sums.template AddQuad<typename S::A>(i, partial(split, i));
  }
  Finish<typename S::A>(product, sums, row_tile, first_column, threadIdx.x / kWarpSize);
}

template <typename S>
cudaError_t Launch(const Product& product, Tiling tiling, uint4* partials, cudaStream_t stream) {
  if (const cudaError_t error = AllowAllSharedMemory<Multiply<S>>()) return error;
  const int64_t tiles = tiling.Tiles(product.a, product.y.columns());
  Multiply<S><<<dim3(tiles, tiling.splits), kThreads, S::kStages * S::kStageBytes, stream>>>(
      product, partials, 0);
  if (tiling.splits > 1)
    Multiply<S><<<tiles, kThreads, 0, stream>>>(product, partials, tiling.splits);
  return cudaGetLastError();
}

}  // namespace

cudaError_t LaunchMma(const Product& product, Tiling tiling, std::byte* partials,
                      cudaStream_t stream) {
  auto* quads = reinterpret_cast<uint4*>(partials);
  return VisitTensorType(product.a.dtype, [&]<typename A>(A) {
    return tiling.bands == 1 ? Launch<Shape<TileShape<A, 1, 16>>>(product, tiling, quads, stream)
                             : Launch<Shape<TileShape<A, 2, 64>>>(product, tiling, quads, stream);
  });
}

}  // namespace sparsewire::two_four
