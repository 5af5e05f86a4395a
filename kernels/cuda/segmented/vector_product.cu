// Each thread sums its own share. A tile's sums then pass through shared memory, so that its
// writes of y are contiguous.
#include "kernels/cuda/segmented/share.cuh"

namespace sparsewire::segmented {
namespace {

template <typename V, typename X>
__device__ void SumTile(const Matrix& a, int64_t number, const Pass& pass, Pack<Sum<X>, 1>* rows) {
  using Sums = Pack<Sum<X>, 1>;
  const int lane = LaneIndex();
  const auto share = Share<Sum<X>>::template Load<V>(a, number);
  const X* x = reinterpret_cast<const X*>(pass.x.data) + share.tile.base;
  Pack<X, 1> gathered[kEntriesPerShare] = {};
#pragma unroll
  for (int k = 0; k < kEntriesPerShare; ++k) {
    if (share.offsets[k] != 0) gathered[k] = {Gather(x, share.offsets[k])};
  }

  const int first_row = share.RowsBefore();
  Sums* next_row = rows + first_row;
  Sums open = {};
#pragma unroll
  for (int k = 0; k < kEntriesPerShare; ++k) {
    Accumulate(open, share.values[k], gathered[k]);
    if (share.row_ends >> k & 1) {
      *next_row++ = open;
      open = {};
    }
  }
  const int row = first_row + __popc(share.row_ends);
  open = SumOpenRow(open, share.row_ends != 0, 1);
  const Sums carried = Shuffle(open, lane - 1);
  if (lane > 0 && share.row_ends != 0) Accumulate(rows[first_row], carried);
  if (lane == kWarpSize - 1 && share.LeavesOpen(a, number)) {
    Store(pass, share.OpenTarget(row), 0, open);
  }

  const int row_count = Shuffle(row, kWarpSize - 1);
  __syncwarp();
#pragma unroll 1
  for (int index = lane; index < row_count; index += kWarpSize) {
    Store(pass, share.TargetOf(index), 0, rows[index]);
  }
  __syncwarp();
}

template <typename V, typename X>
__global__ void __launch_bounds__(1024)
    SumTiles(Matrix a, int rounds, const __grid_constant__ Pass pass) {
  extern __shared__ uint4 shared[];
  const int warp = threadIdx.x / kWarpSize;
  const int warps = blockDim.x / kWarpSize;
  auto* rows = reinterpret_cast<Pack<Sum<X>, 1>*>(shared) + warp * kEntriesPerTile;
  const int32_t end = min((blockIdx.x + 1) * rounds * warps, a.tile_count);
#pragma unroll 1
  for (int32_t number = blockIdx.x * rounds * warps + warp; number < end; number += warps) {
    SumTile<V, X>(a, number, pass, rows);
  }
}

}  // namespace

cudaError_t LaunchVectorProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                                cudaStream_t stream) {
  return VisitStoredTypes(a.values, pass.x_dtype, [&]<typename V, typename X>(V, X) {
    constexpr int kWarpBytes = kEntriesPerTile * sizeof(Sum<X>);
    // A block may have 32 KiB of shared memory on any GPU without asking.
    const int warps = std::min<int>(tuning.block_warps, 32 * kKiB / kWarpBytes);
    SumTiles<V, X><<<DivideUp(a.tile_count, warps * tuning.rounds), warps * kWarpSize,
                     warps * kWarpBytes, stream>>>(a, tuning.rounds, pass);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::segmented
