#include "kernels/cuda/diagonal/layout.h"
#include "kernels/cuda/layout/pass.cuh"
#include "kernels/cuda/layout/values.cuh"

namespace sparsewire::diagonal {
namespace {

template <typename X>
using Sums = Pack<Sum<X>, kRowsPerThread>;

// Adds `kCount` diagonals, with all their loads in flight together. `x` points at this thread's
// first row.
template <int kCount, typename V, typename X>
__device__ void AddDiagonals(const Matrix& a, int64_t first, const X* x, Sums<X>& sums) {
  const uint32_t bit = 1U << LaneIndex();
  Pack<V, kRowsPerThread> values[kCount];
  Mask masks[kCount];
  int32_t distances[kCount];
#pragma unroll
  for (int d = 0; d < kCount; ++d) {
    const V* diagonal = static_cast<const V*>(a.entries) + (first + d) * kRowsPerBand;
    values[d] = LoadInterleaved<V, kRowsPerThread>(diagonal, LaneIndex());
    masks[d] = LoadCached<Mask>(a.masks + first + d);
    distances[d] = __ldg(a.distances + first + d);
  }
  X gathered[kCount][kRowsPerThread] = {};
#pragma unroll
  for (int d = 0; d < kCount; ++d) {
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) {
      const X* row = x + k * kWarpSize * a.bands.period;
      if (masks[d].words[k] & bit) gathered[d][k] = Gather(row, distances[d]);
    }
  }
#pragma unroll
  for (int d = 0; d < kCount; ++d) {
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) {
      const auto value = Decode<Sum<X>>(values[d].at[k], a.values);
      sums.at[k] = MultiplyAdd(sums.at[k], value, Cast<Sum<X>>(gathered[d][k]));
    }
  }
}

template <typename V, typename X>
__device__ Sums<X> SumDiagonals(const Matrix& a, int64_t first, int count, const X* x) {
  constexpr int kBatch = 3;
  // A short band is over before the loads of one batch could hide the wait for the next.
  if (count <= 3 * kBatch) {
    PrefetchForWarp(static_cast<const V*>(a.entries) + first * kRowsPerBand,
                    count * kRowsPerBand * sizeof(V));
    PrefetchForWarp(a.masks + first, count * sizeof(Mask));
  }
  Sums<X> sums = {};
  int done = 0;
  for (; done + kBatch <= count; done += kBatch) AddDiagonals<kBatch, V>(a, first + done, x, sums);
  if (count - done == 2) AddDiagonals<2, V>(a, first + done, x, sums);
  if (count - done == 1) AddDiagonals<1, V>(a, first + done, x, sums);
  return sums;
}

template <typename V, typename X>
__global__ void __maxnreg__(sizeof(Sum<X>) <= 4 ? 56 : 72)
    SumBands(Matrix a, uint32_t band_count, int split_bits, const __grid_constant__ Pass pass) {
  const uint32_t warp = ThreadIndex() / kWarpSize;
  const uint32_t band = warp >> split_bits;
  const int part = warp - (band << split_bits);
  Sums<X> sums = {};
  if (band < band_count) {
    const int64_t first = a.first_diagonals[band];
    const int count = a.first_diagonals[band + 1] - first;
    const int begin = count * part >> split_bits;
    const X* x = reinterpret_cast<const X*>(pass.x.data) + a.bands.Row(band, LaneIndex(), 0);
    sums = SumDiagonals<V>(a, first + begin, (count * (part + 1) >> split_bits) - begin, x);
  }
  if (split_bits > 0) {
    extern __shared__ uint4 shared[];
    auto* parts = reinterpret_cast<Sums<X>*>(shared) + threadIdx.x;
    *parts = sums;
    __syncthreads();
    if (part > 0) return;
    for (int i = 1; i < 1 << split_bits; ++i) Accumulate(sums, parts[i * kWarpSize]);
  }
#pragma unroll
  for (int k = 0; k < kRowsPerThread; ++k) {
    const uint32_t row = a.bands.Row(band, LaneIndex(), k);
    if (row < a.bands.rows) StoreRow(pass, row, 0, Pack<Sum<X>, 1>{sums.at[k]});
  }
}

}  // namespace

std::vector<Matrix::Tuning> Alternatives(const Matrix& /*a*/, int64_t /*row_bytes*/) {
  return {{1}, {2}, {3}, {4}};
}

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream) {
  return VisitStoredTypes(a.values, pass.x_dtype, [&]<typename V, typename X>(V, X) {
    const int warps = std::max(4, 1 << tuning.split_bits);
    const int shared_bytes = tuning.split_bits > 0 ? warps * kWarpSize * sizeof(Sums<X>) : 0;
    SumBands<V, X><<<DivideUp(a.bands.count() << tuning.split_bits, warps), warps * kWarpSize,
                     shared_bytes, stream>>>(a, a.bands.count(), tuning.split_bits, pass);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::diagonal
