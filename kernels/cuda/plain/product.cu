// A team of threads takes each row. A row that is long for its team is left to the whole block.
#include <algorithm>
#include <bit>

#include "core/product_types.h"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/plain/product.h"
#include "kernels/cuda/runtime/for_each.cuh"
#include "kernels/cuda/runtime/warp.cuh"

namespace sparsewire::plain {
namespace {

constexpr int kThreads = 256;
constexpr int kMostEntriesPerThread = 64;

template <typename X>
using Total = Pack<Sum<X>, 1>;

// Adds up a part of a row with `stride` threads. Each thread of a `team` of them gets their total.
template <typename A, typename X>
__device__ Total<X> SumEntries(const Matrix& a, const X* x, int64_t begin, int64_t end, int stride,
                               int team) {
  Total<X> sum = {};
#pragma unroll 4
  for (int64_t at = begin + threadIdx.x % stride; at < end; at += stride) {
    Accumulate(sum, Cast<Sum<X>>(static_cast<const A*>(a.values)[at]),
               Pack<X, 1>{x[a.columns[at]]});
  }
  for (int distance = team / 2; distance > 0; distance /= 2) {
    Accumulate(sum, Shuffle(sum, LaneIndex() ^ distance));
  }
  return sum;
}

template <typename A, typename X>
__global__ void __launch_bounds__(kThreads)
    SumRows(Matrix a, int64_t rows, int team, const X* x, Total<X>* y) {
  const int64_t first_row = int64_t{blockIdx.x} * (kThreads / team);
  const auto is_long = [&](int64_t row) {
    return row < rows && a.offsets[row + 1] - a.offsets[row] > team * kMostEntriesPerThread;
  };
  const int64_t own = first_row + threadIdx.x / team;
  const bool is_short = own < rows && !is_long(own);
  Total<X> sum = SumEntries<A>(a, x, is_short ? a.offsets[own] : 0,
                               is_short ? a.offsets[own + 1] : 0, team, team);
  if (is_short && threadIdx.x % team == 0) y[own] = sum;
  if (!__syncthreads_or(is_long(own))) return;

  __shared__ uint4 shared[kThreads / kWarpSize];
  auto* of_warps = reinterpret_cast<Total<X>*>(shared);
  for (int64_t row = first_row; row < first_row + kThreads / team; ++row) {
    if (!is_long(row)) continue;
    sum = SumEntries<A>(a, x, a.offsets[row], a.offsets[row + 1], kThreads, kWarpSize);
    if (LaneIndex() == 0) of_warps[threadIdx.x / kWarpSize] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (int warp = 1; warp < kThreads / kWarpSize; ++warp) Accumulate(sum, of_warps[warp]);
      y[row] = sum;
    }
    __syncthreads();
  }
}

}  // namespace

cudaError_t LaunchProduct(const Matrix& a, View x, MutableView y, cudaStream_t stream) {
  // About four entries a thread.
  const auto team = static_cast<int>(
      std::bit_ceil<uint64_t>(std::clamp<int64_t>(a.entries / y.rows() / 4, 1, kWarpSize)));
  return VisitProductTypes(a.dtype, x.dtype, [&]<typename A, typename X>(A, X) {
    SumRows<A, X><<<DivideUp(y.rows(), kThreads / team), kThreads, 0, stream>>>(
        a, y.rows(), team, reinterpret_cast<const X*>(x.data), reinterpret_cast<Total<X>*>(y.data));
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::plain
