// A pass is one launch. Its blocks all run at once and go through the rows together. Each leaves
// its sums in memory, and the last to end adds those up, always in the same order, and steps the
// scalars.
#include <algorithm>
#include <bit>

#include "kernels/cuda/runtime/device.h"
#include "kernels/cuda/sweep/sweep.h"
#include "kernels/iteration/passes.h"

namespace sparsewire {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerSm = 3;

// A thread loads so many rows before it stores any, to have enough bytes under way.
template <typename T>
constexpr int kRowsAtOnce = 32 / sizeof(T);

// A block has a thread for each column of `lines` rows, a power of two.
struct Place {
  int lines;
  int line;
  int32_t column;

  __device__ bool is_idle() const { return line >= lines; }
};

// The threads of the first line get their column's totals.
template <int kSums>
__device__ void AddAcrossLines(SweepSums& sums, Place place, int columns) {
  __shared__ double shared[kMostSweepSums][kThreads];
  for (int distance = place.lines / 2; kSums > 0 && distance > 0; distance /= 2) {
    if (place.line >= distance && place.line < 2 * distance) {
#pragma unroll
      for (int i = 0; i < kSums; ++i) shared[i][threadIdx.x] = sums[i];
    }
    __syncthreads();
    if (place.line < distance) {
#pragma unroll
      for (int i = 0; i < kSums; ++i) sums[i] += shared[i][threadIdx.x + distance * columns];
    }
  }
}

template <typename P, typename T>
__device__ SweepSums SweepRows(const Sweep& sweep, const Scalars& scalars, Place place) {
  constexpr int kRows = kRowsAtOnce<T>;
  const int64_t rows = sweep.layout.rows;
  const int64_t tile_rows = place.lines * kRows;
  SweepSums sums = {};
  for (int64_t first = blockIdx.x * tile_rows + place.line; first < rows;
       first += gridDim.x * tile_rows) {
    pass::Element<T> elements[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int64_t row = min(first + i * place.lines, rows - 1);
      if (first + i * place.lines < rows) {
        elements[i] = pass::Load<P, T>(sweep, P::kBackwards ? rows - 1 - row : row, place.column);
      }
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (first + i * place.lines >= rows) break;
      P::Apply(elements[i], scalars, sweep, sums);
      pass::Store<P>(sweep, elements[i]);
    }
  }
  return sums;
}

template <typename P, typename T>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    RunPass(const __grid_constant__ Sweep sweep, int lines) {
  const int columns = sweep.layout.columns;
  const Place place = {lines, static_cast<int>(threadIdx.x) / columns,
                       static_cast<int>(threadIdx.x) % columns};
  const Scalars scalars = sweep.scalars[place.column];
  const bool takes = P::Takes(scalars);
  SweepSums sums = takes && !place.is_idle() ? SweepRows<P, T>(sweep, scalars, place) : SweepSums{};
  AddAcrossLines<P::kSums>(sums, place, columns);
  if (P::kSums > 0 && place.line == 0) {
    sweep.parts[blockIdx.x * columns + place.column] = sums;
    __threadfence();
  }
  __syncthreads();
  // The count wraps around to 0.
  if (!__syncthreads_or(threadIdx.x == 0 &&
                        atomicInc(sweep.parts_done, gridDim.x - 1) == gridDim.x - 1))
    return;

  __threadfence();
  sums = {};
  for (int block = place.line; !place.is_idle() && block < gridDim.x; block += lines) {
#pragma unroll
    for (int i = 0; i < P::kSums; ++i)
      sums[i] += __ldcg(&sweep.parts[block * columns + place.column][i]);
  }
  AddAcrossLines<P::kSums>(sums, place, columns);
  if (takes && place.line == 0) P::Finish(sweep.scalars[place.column], sums, sweep);
}

int Multiprocessors() {
  static const int kCount = [] {
    int count = 1;
    cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, kDevice);
    return count;
  }();
  return kCount;
}

}  // namespace

cudaError_t LaunchSweep(SweepPass pass, const Sweep& sweep, cudaStream_t stream) {
  const auto lines = static_cast<int>(std::bit_floor<uint64_t>(kThreads / sweep.layout.columns));
  return pass::Visit(pass, sweep.dtype, [&]<typename P, typename T>(P, T) {
    const int64_t tiles = DivideUp(sweep.layout.rows, lines * kRowsAtOnce<T>);
    const int64_t blocks =
        std::min<int64_t>({tiles, Multiprocessors() * kBlocksPerSm, kMostSweepParts});
    RunPass<P, T><<<blocks, kThreads, 0, stream>>>(sweep, lines);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire
