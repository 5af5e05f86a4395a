// What the kernels for a vector and for a wider x have in common.
#pragma once

#include "kernels/cuda/layout/pass.cuh"
#include "kernels/cuda/layout/values.cuh"
#include "kernels/cuda/segmented/layout.h"

namespace sparsewire::segmented {

// Four bytes of each of four planes become four offsets.
__device__ inline void Transpose(uint32_t p0, uint32_t p1, uint32_t p2, uint32_t p3,
                                 uint32_t* offsets) {
  const uint32_t low[2] = {__byte_perm(p0, p1, 0x5140), __byte_perm(p0, p1, 0x7362)};
  const uint32_t high[2] = {__byte_perm(p2, p3, 0x5140), __byte_perm(p2, p3, 0x7362)};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    offsets[k] = __byte_perm(low[k / 2], high[k / 2], k % 2 == 0 ? 0x5410 : 0x7632);
  }
}

// This thread's share of a tile, decoded.
template <typename T>
struct Share {
  Tile tile;
  uint32_t row_ends;
  uint32_t offsets[kEntriesPerShare];
  T values[kEntriesPerShare];

  template <typename V>
  __device__ static Share Load(const Matrix& a, int64_t number) {
    const int lane = LaneIndex();
    Share share;
    share.tile = LoadCached<Tile>(a.tiles + number);
    share.row_ends = __ldcs(a.row_ends + number * kWarpSize + lane);
    const auto stored = LoadInterleaved<V, kEntriesPerShare>(
        static_cast<const V*>(a.entries) + number * kEntriesPerTile, lane);
    share.LoadOffsets(a.digits + int64_t{share.tile.first_digit} * kWarpSize);
#pragma unroll
    for (int k = 0; k < kEntriesPerShare; ++k) share.values[k] = Decode<T>(stored.at[k], a.values);
    return share;
  }

  __device__ void LoadOffsets(const uint32_t* words) {
    const int lane = LaneIndex();
    const int digits = tile.digits;
    const uint2* own = reinterpret_cast<const uint2*>(words) + lane;
    asm("" : "+l"(own));  // Or the compiler works it out afresh for each plane.
    uint2 planes[4] = {};
#pragma unroll
    for (int p = 0; p < 4; ++p) {
      if (2 * p + 1 < digits) planes[p] = __ldcs(own + p * kWarpSize);
    }
    const uint32_t odd = digits % 2 != 0 ? __ldcs(words + (digits - 1) * kWarpSize + lane) : 0;
#pragma unroll
    for (int p = 0; p < 4; ++p) {
      if (2 * p + 1 == digits) planes[p] = {odd & 0x0f0f0f0f, odd >> 4 & 0x0f0f0f0f};
    }
    Transpose(planes[0].x, planes[1].x, planes[2].x, planes[3].x, offsets);
    Transpose(planes[0].y, planes[1].y, planes[2].y, planes[3].y, offsets + 4);
  }

  // How many rows end in the shares before this one.
  __device__ int RowsBefore() const {
    const uint32_t earlier = (1U << LaneIndex()) - 1;
    int count = 0;
#pragma unroll
    for (int bit = 1; bit <= kEntriesPerShare; bit *= 2) {
      count += bit * __popc(__ballot_sync(kWholeWarp, __popc(row_ends) & bit) & earlier);
    }
    return count;
  }

  // Where the sum of the tile's row `index` goes, if the row ends in the tile.
  __device__ Target TargetOf(int index) const {
    return index == 0 && tile.continues ? ~tile.first_partial : tile.first_row + index;
  }

  // The same for the row that the tile leaves open, after `row_count` others.
  __device__ Target OpenTarget(int row_count) const {
    return ~(tile.first_partial + (tile.continues && row_count > 0));
  }

  // Asked of the warp's last thread.
  __device__ bool LeavesOpen(const Matrix& a, int64_t number) const {
    return number + 1 < a.tile_count && row_ends >> (kEntriesPerShare - 1) == 0;
  }
};

// Each team brings the sum of its entries since it last ended a row. Adds to that what the teams
// before it have of the same row.
template <typename Sums>
__device__ Sums SumOpenRow(Sums open, bool ended_a_row, int team) {
  const int lane = LaneIndex();
  const uint32_t enders = __ballot_sync(kWholeWarp, ended_a_row) << (kWarpSize - 1 - lane);
  const int reach = enders != 0 ? __clz(enders) + team - 1 : lane;
  for (int distance = team; distance < kWarpSize; distance *= 2) {
    const Sums earlier = Shuffle(open, lane - distance);
    if (distance <= reach) Accumulate(open, earlier);
  }
  return open;
}

cudaError_t LaunchVectorProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                                cudaStream_t stream);

}  // namespace sparsewire::segmented
