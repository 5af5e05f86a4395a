// A team of threads takes one channel of a few pixels of the result, so that each entry is read
// once for them all. Neighbours read nearby channels of the same pixels of the images.
#include <algorithm>
#include <bit>

#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/plain/convolution.h"
#include "kernels/positions.h"

namespace sparsewire::plain {
namespace {

constexpr int kThreads = 256;
constexpr int kPixels = 8;

template <typename X>
using Sums = Pack<Sum<X>, kPixels>;

struct Task {
  int32_t channel;
  int32_t first_pixel;
  int pixels;
  int team;
};

// This thread's share of one tap.
template <typename A, typename X>
__device__ void AddTap(const Positions& a, const A* values, const Window& x, const Task& task,
                       Pixel pixel, int32_t tap, Sums<X>& sums) {
  const int32_t group = task.channel / x.block_rows;
  const X* sources[kPixels];
#pragma unroll
  for (int i = 0; i < kPixels; ++i, pixel = x.After(pixel)) {
    const int32_t source = i < task.pixels ? x.Source(pixel, tap) : -1;
    sources[i] = source >= 0 ? x.Channels<X>(source, group) : nullptr;
  }
  const Window::Block block = x.BlockOf(group, tap);
  const int32_t row = block.row + task.channel - group * x.block_rows;
  const int64_t end = a.offsets[row + 1];
  for (int64_t at = a.Find(row, block.column) + threadIdx.x % task.team; at < end;
       at += task.team) {
    const int32_t channel = a.columns[at] - block.column;
    if (channel >= x.block_columns) break;
    const auto value = Cast<Sum<X>>(values[at]);
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      if (sources[i] == nullptr) continue;
      sums.at[i] = MultiplyAdd(sums.at[i], value, Cast<Sum<X>>(Gather(sources[i], channel)));
    }
  }
}

template <typename A, typename X>
__global__ void __launch_bounds__(kThreads)
    Convolve(Positions a, const A* values, Window x, int team, Epilogue epilogue, MutableView y) {
  const int64_t index = ThreadIndex() / team;
  const int64_t first = min(index / y.rows() * kPixels, y.columns());
  const Task task = {static_cast<int32_t>(index % y.rows()), static_cast<int32_t>(first),
                     static_cast<int>(min(y.columns() - first, int64_t{kPixels})), team};
  const Pixel pixel = x.PixelOf(task.first_pixel);
  Sums<X> sums = {};
  for (int32_t tap = 0; tap < x.taps(); ++tap) AddTap<A, X>(a, values, x, task, pixel, tap, sums);
  for (int distance = team / 2; distance > 0; distance /= 2) {
    Accumulate(sums, Shuffle(sums, LaneIndex() ^ distance));
  }
  // The loop is not unrolled, so that the kernel holds the epilogue once.
#pragma unroll 1
  for (int i = threadIdx.x % team; i < task.pixels; i += team) {
    Sum<X> sum = sums.at[0];
#pragma unroll
    for (int k = 1; k < kPixels; ++k) sum = k == i ? sums.at[k] : sum;
    StoreResult<X>(sum, epilogue, y, task.channel, first + i);
  }
}

}  // namespace

cudaError_t LaunchConvolution(const ResidentCsr& a, const Window& x, const Epilogue& epilogue,
                              MutableView y, cudaStream_t stream) {
  // About eight entries of each tap a thread, which outweigh the search for the first.
  const auto team = static_cast<int>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(a.entries / y.rows() / x.taps() / 8, 1, kWarpSize)));
  const int64_t threads = y.rows() * DivideUp(y.columns(), kPixels) * team;
  return VisitWindowTypes(a.dtype, x.images.dtype, [&]<typename A, typename X>(A, X) {
    Convolve<A, X><<<DivideUp(threads, kThreads), kThreads, 0, stream>>>(
        Positions::Of(a), a.values.As<const A>().data(), x, team, epilogue, y);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::plain
