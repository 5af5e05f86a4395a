// A thread holds a whole row of sums, and reads a whole row of the ring for each entry, a pack at
// a time. Each thread of a warp reads the packs in an order of its own, so no two meet at a bank
// whichever rows they read. A row of x that is narrower than the ring's is repeated to fill it.
#include "kernels/cuda/layout/pass.cuh"
#include "kernels/cuda/layout/shared_memory.cuh"
#include "kernels/cuda/layout/values.cuh"
#include "kernels/cuda/tiled/layout.h"

namespace sparsewire::tiled {
namespace {

template <typename X>
using PackOf = Pack<X, kColumnsPerPack<X>>;

template <typename X>
constexpr int kPacksPerRingRow = kRingRowBytes / sizeof(PackOf<X>);

template <typename A>
struct Step {
  Pack<RingRow, kEntriesPerStep> rows;
  Pack<A, kEntriesPerStep> values;

  __device__ static Step Load(const Matrix& a, int64_t number) {
    const int64_t first = number * kEntriesPerStep * kWarpSize;
    return {
        LoadInterleaved<RingRow, kEntriesPerStep>(a.ring_rows + first, LaneIndex()),
        LoadInterleaved<A, kEntriesPerStep>(static_cast<const A*>(a.entries) + first, LaneIndex())};
  }

  __device__ static void Prefetch(const Matrix& a, int64_t number) {
    const int64_t first = number * kEntriesPerStep * kWarpSize;
    PrefetchForWarp(a.ring_rows + first, sizeof(rows) * kWarpSize);
    PrefetchForWarp(static_cast<const A*>(a.entries) + first, sizeof(values) * kWarpSize);
  }
};

// Starts a copy to shared memory. By way of L1, reads of one address by several threads are merged.
template <int kBytes, bool kThroughL1>
__device__ void StartCopy(uint32_t to, const std::byte* from) {
  if constexpr (kThroughL1) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(kBytes));
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(kBytes));
  }
}

__device__ void WaitForCopies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Starts to fetch this warp's 32 rows of a tile, given the column that each thread has read.
template <typename X, int kPacks>
__device__ void Fetch(const Pass& pass, int32_t own_column, const std::byte* tile) {
  constexpr int kSlots = kPacksPerRingRow<X>;
  constexpr int kPackBytes = sizeof(PackOf<X>);
  const int first = LaneIndex() % kPacks * kColumnsPerPack<X>;
  const auto x = PartOfX<X>(pass, 0, first < pass.width ? first : 0);
  const uint32_t slot = __cvta_generic_to_shared(tile) + LaneIndex() * kPackBytes +
                        (threadIdx.x - LaneIndex()) * kRingRowBytes;
  if (Shuffle(own_column, 0) < 0) return;
#pragma unroll
  for (int turn = 0; turn < kSlots; ++turn) {
    const int32_t column = Shuffle(own_column, (turn * kWarpSize + LaneIndex()) / kSlots);
    StartCopy<kPackBytes, (kPacks < kSlots)>(slot + turn * kWarpSize * kPackBytes,
                                             x.Row(max(column, 0)));
  }
}

template <typename A, typename X, int kPacks>
__global__ void __launch_bounds__(kMostWarps* kWarpSize, 1)
    SumPanels(Matrix a, const __grid_constant__ Pass pass) {
  constexpr int kSlots = kPacksPerRingRow<X>;
  extern __shared__ __align__(kRingRowBytes) std::byte ring[];
  const int warp = threadIdx.x / kWarpSize;
  const int64_t first_tile = a.first_tiles[blockIdx.x];
  const int phases = a.first_tiles[blockIdx.x + 1] - first_tile;
  const auto column_in = [&](int tile) {
    return tile < phases ? __ldcs(a.columns + (first_tile + tile) * blockDim.x + threadIdx.x) : -1;
  };
  const auto steps_in = [&](int phase) {
    return phase < phases ? __ldg(a.step_counts + (first_tile + phase) * a.warps + warp) : 0;
  };
  const auto fetch = [&](int tile, int32_t column) {
    Fetch<X, kPacks>(pass, column, ring + tile % kTilesPerRing * blockDim.x * kRingRowBytes);
  };

  int64_t number = a.first_steps[blockIdx.x * a.warps + warp];
  const int32_t first_columns[] = {column_in(0), column_in(1)};
  int32_t next_column = column_in(2);
  int next_steps = steps_in(0);
  const Target target = ThreadIndex() < a.piece_count ? __ldcs(a.targets + ThreadIndex()) : 0;
  Step<A> next = Step<A>::Load(a, number);
  for (int ahead = 1; ahead < kStepsAhead; ++ahead) Step<A>::Prefetch(a, number + ahead);
  fetch(0, first_columns[0]);
  fetch(1, first_columns[1]);

  const uint32_t own_slot = LaneIndex() % kSlots * sizeof(PackOf<X>);
  Pack<Sum<X>, kColumnsPerPack<X>> sums[kPacks] = {};
  for (int phase = 0; phase < phases; ++phase) {
    WaitForCopies();
    __syncthreads();
    if (phase + 2 < phases) fetch(phase + 2, next_column);
    next_column = column_in(phase + 3);
    int steps = next_steps;
    next_steps = steps_in(phase + 1);
#pragma unroll 1
    for (; steps > 0; --steps) {
      const Step<A> step = next;
      Step<A>::Prefetch(a, number + kStepsAhead);
      next = Step<A>::Load(a, ++number);
#pragma unroll
      for (int k = 0; k < kEntriesPerStep; ++k) {
        if (step.rows.at[k] == kPadding) continue;
        const uint32_t start = step.rows.at[k] * kRingRowBytes + own_slot;
        PackOf<X> x[kPacks];
#pragma unroll
        for (int p = 0; p < kPacks; ++p) {
          x[p] = *reinterpret_cast<const PackOf<X>*>(ring + (start ^ p * sizeof(PackOf<X>)));
        }
#pragma unroll
        for (int p = 0; p < kPacks; ++p) Accumulate(sums[p], Cast<Sum<X>>(step.values.at[k]), x[p]);
      }
    }
  }

  if (ThreadIndex() >= a.piece_count) return;
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    const int column = (LaneIndex() ^ p) % kPacks * kColumnsPerPack<X>;
    if (column < pass.width) Store(pass, target, column, sums[p]);
  }
}

template <typename A, typename X, int kPacks>
cudaError_t Launch(const Matrix& a, const Pass& pass, cudaStream_t stream) {
  if constexpr (kPacks > 4) {
    if (pass.width <= kPacks / 2 * kColumnsPerPack<X>) {
      return Launch<A, X, kPacks / 2>(a, pass, stream);
    }
  }
  if (const cudaError_t error = AllowAllSharedMemory<SumPanels<A, X, kPacks>>()) return error;
  const int threads = a.warps * kWarpSize;
  SumPanels<A, X, kPacks>
      <<<a.panel_count, threads, kTilesPerRing * threads * kRingRowBytes, stream>>>(a, pass);
  return cudaGetLastError();
}

}  // namespace

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& /*tuning*/, const Pass& pass,
                          cudaStream_t stream) {
  return VisitProductTypes(a.values.dtype, pass.x_dtype, [&]<typename A, typename X>(A, X) {
    return Launch<A, X, kRingRowBytes / kWidestLoad>(a, pass, stream);
  });
}

}  // namespace sparsewire::tiled
