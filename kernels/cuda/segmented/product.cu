// For an x of several columns, a team of 1, 2, 4... threads spans a row of x, and goes through its
// members' shares one after another. It keeps as many reads of x in flight across the ends of short
// rows as within a long one.
#include "kernels/cuda/segmented/share.cuh"

namespace sparsewire::segmented {
namespace {

constexpr int kBlockWarps = 4;

// Entries read at a time. Eight gain little, and take the registers of a quarter of the warps.
constexpr int kBatch = 4;

template <typename V, typename X>
__device__ void SumTile(const Matrix& a, int64_t number, int team, const Pass& pass) {
  constexpr int kCount = kColumnsPerPack<X>;
  using Sums = Pack<Sum<X>, kCount>;
  const int lane = LaneIndex();
  const auto share = Share<Sum<X>>::template Load<V>(a, number);
  const int column = (lane & (team - 1)) * kCount;
  const bool active = column < pass.width;
  const auto x = PartOfX<X>(pass, share.tile.base, active ? column : 0);

  const int first_row = Shuffle(share.RowsBefore(), 0, team);
  int row = first_row;
  Sums open = {};
  Sums first = {};  // Waits for what the teams before this one have of its row.
#pragma unroll 1
  for (int member = 0; member < team; ++member) {
    const uint32_t row_ends = Shuffle(share.row_ends, member, team);
#pragma unroll
    for (int start = 0; start < kEntriesPerShare; start += kBatch) {
      Pack<X, kCount> gathered[kBatch] = {};
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        const uint32_t offset = Shuffle(share.offsets[start + k], member, team);
        if (offset != 0) gathered[k] = LoadCached<Pack<X, kCount>>(x.Row(offset));
      }
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        Accumulate(open, Shuffle(share.values[start + k], member, team), gathered[k]);
        if ((row_ends >> (start + k) & 1) == 0) continue;
        if (row == first_row) {
          first = open;
        } else if (active) {
          StoreRow(pass, share.tile.first_row + row, column, open);
        }
        open = {};
        ++row;
      }
    }
  }

  open = SumOpenRow(open, row > first_row, team);
  const Sums carried = Shuffle(open, lane - team);
  if (lane >= team) Accumulate(first, carried);
  if (active && row > first_row) Store(pass, share.TargetOf(first_row), column, first);
  const bool leaves_open = Shuffle(share.LeavesOpen(a, number), kWarpSize - 1);
  if (active && leaves_open && lane >= kWarpSize - team) {
    Store(pass, share.OpenTarget(row), column, open);
  }
}

template <typename V, typename X>
__global__ void __maxnreg__(80) SumTiles(Matrix a, int team, const __grid_constant__ Pass pass) {
  const int64_t number = ThreadIndex() / kWarpSize;
  if (number < a.tile_count) SumTile<V, X>(a, number, team, pass);
}

}  // namespace

std::vector<Matrix::Tuning> Alternatives(const Matrix& /*a*/, int64_t row_bytes) {
  if (row_bytes == 0) return {{.block_warps = 16, .rounds = 4}, {.block_warps = 32, .rounds = 4}};
  if (row_bytes > Matrix::Tuning().pass_bytes) return {{.pass_bytes = kWarpSize * kWidestLoad}};
  return {};
}

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream) {
  if (pass.is_vector) return LaunchVectorProduct(a, tuning, pass, stream);
  return VisitStoredTypes(a.values, pass.x_dtype, [&]<typename V, typename X>(V, X) {
    SumTiles<V, X><<<DivideUp(a.tile_count, kBlockWarps), kBlockWarps * kWarpSize, 0, stream>>>(
        a, 1 << TeamBits(pass, kColumnsPerPack<X>), pass);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire::segmented
