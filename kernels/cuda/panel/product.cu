// A block takes a panel, and its warps take turns at the groups.
#include "kernels/cuda/layout/pass.cuh"
#include "kernels/cuda/layout/shared_memory.cuh"
#include "kernels/cuda/layout/values.cuh"
#include "kernels/cuda/panel/layout.h"

namespace sparsewire::panel {
namespace {

constexpr int kBlockWarps = 32;

template <typename T>
__device__ void AddAtomically(T& sum, T term) {
  if constexpr (kIsComplex<T>) {
    atomicAdd(&sum.real, term.real);
    atomicAdd(&sum.imag, term.imag);
  } else {
    atomicAdd(&sum, term);
  }
}

// This thread's part of a group.
template <typename V>
struct Group {
  uint32_t window;
  Pack<Place, kEntriesPerThread> places;
  Pack<V, kEntriesPerThread> values;

  __device__ static Group Load(const Matrix& a, int64_t number) {
    const int64_t first = number * kEntriesPerGroup;
    return {__ldg(a.windows + number),
            LoadInterleaved<Place, kEntriesPerThread>(a.places + first, LaneIndex()),
            LoadInterleaved<V, kEntriesPerThread>(static_cast<const V*>(a.entries) + first,
                                                  LaneIndex())};
  }
};

template <typename V, typename X>
__global__ void __launch_bounds__(kBlockWarps* kWarpSize, 1)
    SumPanels(Matrix a, const __grid_constant__ Pass pass) {
  using T = Sum<X>;
  constexpr int kDepth = sizeof(T) <= 4 ? 2 : 1;  // As many groups as a thread has registers for.
  extern __shared__ uint4 shared[];
  T* sums = reinterpret_cast<T*>(shared);
  const Panel panel = a.panels[blockIdx.x];
  const Panel end = a.panels[blockIdx.x + 1];
  const int slot_count = end.first_piece - panel.first_piece;
  for (int slot = threadIdx.x; slot < slot_count; slot += blockDim.x) sums[slot] = {};
  __syncthreads();

  // The next groups are on their way from memory while these wait for x.
  int32_t number = panel.first_group + threadIdx.x / kWarpSize * kDepth;
  Group<V> next[kDepth];
  const auto fetch = [&](int32_t first) {
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      if (first + d < end.first_group) next[d] = Group<V>::Load(a, first + d);
    }
  };
  fetch(number);
  for (; number < end.first_group; number += kBlockWarps * kDepth) {
    Group<V> groups[kDepth];
    X gathered[kDepth][kEntriesPerThread];
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      groups[d] = next[d];
      if (number + d >= end.first_group) break;
      const X* x = reinterpret_cast<const X*>(pass.x.data) + (groups[d].window << kWindowBits);
#pragma unroll
      for (int k = 0; k < kEntriesPerThread; ++k) {
        gathered[d][k] = Gather(x, groups[d].places.at[k].column);
      }
    }
    fetch(number + kBlockWarps * kDepth);
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      if (number + d >= end.first_group) break;
#pragma unroll
      for (int k = 0; k < kEntriesPerThread; ++k) {
        const uint16_t slot = groups[d].places.at[k].slot;
        const T term = Decode<T>(groups[d].values.at[k], a.values) * Cast<T>(gathered[d][k]);
        if (slot != Place::kPadding) AddAtomically(sums[slot], term);
      }
    }
  }

  __syncthreads();
#pragma unroll 4
  for (int slot = threadIdx.x; slot < slot_count; slot += blockDim.x) {
    Store(pass, __ldcs(a.targets + panel.first_piece + slot), 0, Pack<T, 1>{sums[slot]});
  }
}

}  // namespace

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& /*tuning*/, const Pass& pass,
                          cudaStream_t stream) {
  return VisitStoredTypes(a.values, pass.x_dtype, [&]<typename V, typename X>(V, X) {
    if (const cudaError_t error = AllowAllSharedMemory<SumPanels<V, X>>()) return error;
    SumPanels<V, X>
        <<<a.panel_count, kBlockWarps * kWarpSize, a.most_slots * sizeof(Sum<X>), stream>>>(a,
                                                                                            pass);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::panel
