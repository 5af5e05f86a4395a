// wgmma.cuh on a window. The copy engines walk the pixels of a tile themselves, and give zeros for
// the taps that fall outside an image. They also take the results away, from a box that each
// warpgroup fills, while it goes on to its next tile.
#include "kernels/cuda/two_four/finish_window.cuh"
#include "kernels/cuda/two_four/tensor_map.h"
#include "kernels/cuda/two_four/wgmma.cuh"

namespace sparsewire::two_four {
namespace {

constexpr int kPixelBytes = 2 * kStripRows;  // Of a box of results.

struct WindowPorts {
  CUtensorMap x;
  CUtensorMap y;
  Window window;
  bool in_boxes;  // Or else y has no map.
};

// Code for other cards than Hopper calls neither method.
class WindowFetcher {
 public:
  __device__ WindowFetcher(const WindowPorts& ports, int first_line, uint16_t ranks)
      : ports_(ports), line_(first_line), ranks_(ranks) {
    if (ports.in_boxes) PrefetchMap(ports.y);
  }

  [[maybe_unused]] __device__ void Aim(int32_t first_column, int32_t first_chunk) {
    const Window& x = ports_.window;
    const Pixel pixel = x.PixelOf(first_column + line_);
    base_ = {x.width.lowest() + pixel.column * x.width.stride,
             x.height.lowest() + pixel.row * x.height.stride, pixel.image};
    const int32_t tap = first_chunk * kChannels / x.block_columns;
    channel_ = first_chunk * kChannels - tap * x.block_columns;
    tap_ = {tap % x.width.taps, tap / x.width.taps};
  }

  [[maybe_unused]] __device__ void Fetch(uint32_t stage, int32_t /*chunk*/, Barrier full) {
    const Window& x = ports_.window;
    CopyPixels(stage + line_ * kChunkDepthBytes, ports_.x, channel_, base_,
               {Shift(x.width, tap_.x), Shift(x.height, tap_.y)}, ranks_, full);
    channel_ += kChannels;
    if (channel_ < x.block_columns) return;
    channel_ = 0;
    tap_ = tap_.x + 1 < x.width.taps ? int2{tap_.x + 1, tap_.y} : int2{0, tap_.y + 1};
  }

 private:
  static constexpr int kChannels = kChunkDepthBytes / 2;

  __device__ static uint16_t Shift(const WindowAxis& axis, int32_t tap) {
    return axis.origin + tap * axis.step - axis.lowest();
  }

  const WindowPorts& ports_;
  const int line_;
  const uint16_t ranks_;
  int3 base_;
  int2 tap_;
  int32_t channel_;
};

// All of a warpgroup must call this.
template <typename A, int kCount>
__device__ void StoreStrip(const CUtensorMap& y, std::byte* box, const uint32_t (&sums)[kCount],
                           int32_t first_row, int32_t first_column, int warp) {
  const bool leads = threadIdx.x % wgmma::kGroupThreads == 0;
  if (leads) AwaitStoredBoxes();
  SyncWarpgroup(warp / kStripWarps);
  const int byte = 2 * (warp % kStripWarps * kWarpRows + RowOfSum(LaneIndex(), 0));
#pragma unroll
  for (int i = 0; i < kCount / 2; ++i) {
    const int sum = Line::SumOf(i);
    const float2 pair = {__uint_as_float(sums[sum]), __uint_as_float(sums[sum + 2])};
    const int at = ColumnOfSum(0, sum - i % 2) * kPixelBytes +
                   SwizzledOffset(ColumnOfSum(LaneIndex(), i % 2), byte);
    *reinterpret_cast<uint32_t*>(box + at) = NarrowedPair(pair, kDTypeOf<A> == DType::kF16);
  }
  PublishWrites();
  SyncWarpgroup(warp / kStripWarps);
  if (leads) StoreBox(SharedAddress(box), y, first_row, first_column);
}

template <typename A, int kBands, int kColumns>
struct Shape : wgmma::RingShape<TileShape<A, kBands, kColumns, /*kLinesAreRows=*/false>,
                                kBandStrips * kColumns * kPixelBytes> {
  using Ports = WindowPorts;
  using Fetcher = WindowFetcher;

  __device__ static void Store(const Product& product, const Ports& ports, std::byte* spare,
                               Sums<kBands, kColumns>& sums, wgmma::Tile tile, int warp) {
    const int strip = warp / kStripWarps;
    const int32_t first_row = tile.row_tile * kBands * kBandRows + strip * kStripRows;
    if (first_row >= product.a.rows) return;
    const int32_t row = first_row + warp % kStripWarps * kWarpRows + RowOfSum(LaneIndex(), 0);
    ApplyEpilogue<A>(product, sums, row, tile.first_column);
    if (!ports.in_boxes) {
      return StorePixels<A>(product.y, sums, row, tile.first_column, 0, product.a.rows);
    }
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      StoreStrip<A>(ports.y, spare + strip * kColumns * kPixelBytes, sums.bits[band],
                    first_row + band * kBandRows, tile.first_column, warp);
    }
  }
};

bool GoesInBoxes(View y) {
  return y.dtype != DType::kF32 && y.layout.column_stride * 2 % kWidestLoad == 0 &&
         reinterpret_cast<uintptr_t>(y.data) % kWidestLoad == 0;
}

}  // namespace

cudaError_t LaunchWgmmaWindow(const Product& product, const Window& x, Tiling tiling,
                              int multiprocessors, cudaStream_t stream) {
  WindowPorts ports = {.window = x, .in_boxes = GoesInBoxes(product.y)};
  if (const cudaError_t error = MapPixels(x, tiling.columns / tiling.peers, ports.x)) return error;
  if (ports.in_boxes) {
    const cudaError_t error =
        MapBoxes(product.y.Transposed(), kPixelBytes, tiling.columns, ports.y);
    if (error != cudaSuccess) return error;
  }
  const auto launch = [&]<typename S>(S) {
    return wgmma::Launch<S>(product, ports, tiling, /*early=*/false, multiprocessors, stream);
  };
  const auto in_dtype = [&]<typename A>(A) {
    if (tiling.bands == 2) return launch(Shape<A, 2, 128>{});
    if (tiling.columns == 96) return launch(Shape<A, 1, 96>{});
    return tiling.columns == 128 ? launch(Shape<A, 1, 128>{}) : launch(Shape<A, 1, 192>{});
  };
  return product.a.dtype == DType::kF16 ? in_dtype(Float16{}) : in_dtype(BFloat16{});
}

}  // namespace sparsewire::two_four
