// mma.cuh on a window, which the block's threads gather. Each group has tiles of its own. Where a
// tile has rows of other groups too, their sums are of the wrong channels, and are not stored.
#include "kernels/cuda/two_four/finish_window.cuh"
#include "kernels/cuda/two_four/mma.cuh"

namespace sparsewire::two_four {
namespace {

using mma::kThreads;

constexpr int kColumns = 64;
constexpr int kLineThreads = kChunkDepthBytes / kWidestLoad;
constexpr int kPieceChannels = kWidestLoad / 2;

template <typename A, int kBands>
using Shape = mma::Shape<TileShape<A, kBands, kColumns, /*kLinesAreRows=*/false>>;

// A thread's share of the window: the same 16 bytes of a few lines.
template <typename S>
class Gatherer {
 public:
  __device__ Gatherer(const Window& x, int32_t group, int32_t first_column, int64_t columns)
      : x_(x), group_(group) {
#pragma unroll
    for (int i = 0; i < kLines; ++i) {
      pixels_[i] = x.PixelOf(min(int64_t{first_column} + LineOf(i), columns - 1));
    }
  }

  __device__ void operator()(int32_t chunk, std::byte* stage) const {
    const int piece = threadIdx.x % kLineThreads;
    const uint32_t depth = uint32_t(chunk) * S::kDepth + piece * kPieceChannels;
#pragma unroll
    for (int i = 0; i < kLines; ++i) {
      std::byte* to = stage + LineOf(i) * S::kLineStride + piece * kWidestLoad;
      if (x_.block_columns % kPieceChannels == 0) {
        const uint16_t* from = Find(pixels_[i], depth);
        mma::StartCopy(to,
                       from != nullptr ? reinterpret_cast<const std::byte*>(from) : x_.images.data,
                       from != nullptr ? kWidestLoad : 0);
        continue;
      }
      Pack<uint16_t, kPieceChannels> channels;
#pragma unroll
      for (int k = 0; k < kPieceChannels; ++k) {
        const uint16_t* from = Find(pixels_[i], depth + k);
        channels.at[k] = from != nullptr ? __ldg(from) : 0;
      }
      *reinterpret_cast<decltype(channels)*>(to) = channels;
    }
  }

 private:
  static constexpr int kLines = S::kLines * kLineThreads / kThreads;

  __device__ static int LineOf(int i) { return (i * kThreads + threadIdx.x) / kLineThreads; }

  // Null for what is read as zero.
  __device__ const uint16_t* Find(Pixel pixel, uint32_t depth) const {
    const uint32_t tap = depth / x_.block_columns;
    const int32_t source = tap < x_.taps() ? x_.Source(pixel, tap) : -1;
    if (source < 0) return nullptr;
    return x_.Channels<uint16_t>(source, group_) + (depth - tap * x_.block_columns);
  }

  const Window& x_;
  const int32_t group_;
  Pixel pixels_[kLines];
};

template <typename S>
__global__ void __launch_bounds__(kThreads, 2)
    Convolve(const __grid_constant__ Product product, const __grid_constant__ Window x,
             uint32_t tiles_per_group) {
  constexpr int kTileRows = S::kBands * kBandRows;
  const uint32_t unit = blockIdx.x / tiles_per_group;
  const int32_t group = unit % x.groups;
  const int32_t first_column = unit / x.groups * kColumns;
  const int32_t first_row = group * x.block_rows;
  const int32_t end_row = first_row + x.block_rows;
  const int32_t row_tile = first_row / kTileRows + blockIdx.x % tiles_per_group;
  if (int64_t{row_tile} * kTileRows >= end_row) return;

  auto sums = mma::SumChunks<S>(product, row_tile, 0, product.a.chunks,
                                Gatherer<S>(x, group, first_column, product.y.columns()));
  const int32_t warp_row = row_tile * kTileRows + threadIdx.x / kWarpSize * kWarpRows;
  const int32_t row = warp_row + RowOfSum(LaneIndex(), 0);
  ApplyEpilogue<typename S::A>(product, sums, row, first_column);
  StorePixels<typename S::A>(product.y, sums, row, first_column, first_row, end_row);
}

template <typename S>
cudaError_t Launch(const Product& product, const Window& x, cudaStream_t stream) {
  if (const cudaError_t error = AllowAllSharedMemory<Convolve<S>>()) return error;
  constexpr int kTileRows = S::kBands * kBandRows;
  const bool straddles =
      x.groups > 1 && x.block_rows % kTileRows != 0 && kTileRows % x.block_rows != 0;
  const int64_t tiles = DivideUp(x.block_rows, kTileRows) + (straddles ? 1 : 0);
  const int64_t blocks = tiles * x.groups * DivideUp(product.y.columns(), kColumns);
  const int stages = std::min(S::kStages, product.a.chunks);
  Convolve<S><<<blocks, kThreads, stages * S::kStageBytes, stream>>>(product, x, tiles);
  return cudaGetLastError();
}

}  // namespace

cudaError_t LaunchMmaWindow(const Product& product, const Window& x, cudaStream_t stream) {
  const auto launch = [&]<typename A>(A) {
    return x.block_rows > kBandRows ? Launch<Shape<A, 2>>(product, x, stream)
                                    : Launch<Shape<A, 1>>(product, x, stream);
  };
  return product.a.dtype == DType::kF16 ? launch(Float16{}) : launch(BFloat16{});
}

}  // namespace sparsewire::two_four
