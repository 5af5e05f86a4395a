// The product on sm_80 and later. All of a block's threads copy chunks of A and x to a ring of
// stages, a few ahead of the one that they multiply.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/layout/shared_memory.cuh"
#include "kernels/cuda/two_four/finish.cuh"
#include "kernels/cuda/two_four/operand.cuh"

namespace sparsewire::two_four::mma {

inline constexpr int kThreads = kBlockWarps * kWarpSize;

template <typename Tile>
struct Shape : Tile {
  // With 16 bytes between lines, the eight that ldmatrix reads at once lie in different banks.
  static constexpr int kLineBytes = Tile::kColumns * kChunkDepthBytes / Tile::kLines;
  static constexpr int kLineStride = kLineBytes + kWidestLoad;
  static constexpr int kXBytes = Tile::kLines * kLineStride;

  // Every GPU from sm_80 on lets a block have 99 KiB.
  static constexpr int kStageBytes = kXBytes + Tile::kBands * Tile::kChunkBytes;
  static constexpr int kStages = 99 * kKiB / kStageBytes;
};

template <typename S>
using SumsOf = Sums<S::kBands, S::kColumns>;

// Starts to copy `bytes` of 16, and to clear the rest.
__device__ inline void StartCopy(std::byte* to, const std::byte* from, int bytes = kWidestLoad) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(SharedAddress(to)), "l"(from),
               "r"(bytes));
}

template <typename S>
__device__ void FetchA(const Product& product, int32_t row_tile, int32_t chunk, std::byte* stage) {
  using A = typename S::A;
#pragma unroll
  for (int i = 0; i < S::kBands; ++i) {
    const std::byte* from =
        product.a.data + product.a.OffsetOf<A>(product.BandOf(row_tile, i, S::kBands), chunk);
#pragma unroll
    for (int turn = 0; turn < DivideUp(S::kChunkBytes, kThreads * kWidestLoad); ++turn) {
      const int at = (turn * kThreads + threadIdx.x) * kWidestLoad;
      if (at < S::kChunkBytes) StartCopy(stage + S::kXBytes + i * S::kChunkBytes + at, from + at);
    }
  }
}

// A step's depth of one block of columns.
template <typename S>
__device__ uint4 LoadX(const std::byte* stage, int step, int block) {
  const int lane = LaneIndex();
  uint4 x;
  if constexpr (S::kByRows) {
    const std::byte* line = stage + (step * kWarpSize + lane) * S::kLineStride;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
                 : "r"(SharedAddress(line + block * kWidestLoad))
                 : "memory");
  } else {
    const std::byte* line = stage + (block * kBlockColumns + lane % 8) * S::kLineStride;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
                 : "r"(SharedAddress(line + step * kStepDepthBytes + lane / 8 * kWidestLoad))
                 : "memory");
  }
  return x;
}

template <int kStep, typename A>
__device__ void Mma(uint32_t* sums, const Operand<A>& a, uint4 x) {
  const uint4 values = a.values[kStep];
  asm("mma.sp::ordered_metadata.sync.aligned.m16n8%14.row.col.%15.%16.%16.%15 {%0, %1, %2, %3}, "
      "{%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, %13;"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(values.x), "r"(values.y), "r"(values.z), "r"(values.w), "r"(x.x), "r"(x.y), "r"(x.z),
        "r"(x.w), "r"(a.CodesOf(kStep)), "n"(Operand<A>::Selector(kStep)), "C"(Spelling<A>::kDepth),
        "C"(Spelling<A>::kSums), "C"(Spelling<A>::kValues));
}

template <typename S>
__device__ void MultiplyStage(const std::byte* stage, int warp, SumsOf<S>& sums) {
  Operand<typename S::A> a[S::kBands];
#pragma unroll
  for (int s = 0; s < S::kBands; ++s) {
    a[s] = a[s].Load(stage + S::kXBytes + s * S::kChunkBytes, warp);
  }
#pragma unroll
  for (int block = 0; block < S::kColumns / kBlockColumns; ++block) {
    const uint4 x[] = {LoadX<S>(stage, 0, block), LoadX<S>(stage, 1, block)};
#pragma unroll
    for (int s = 0; s < S::kBands; ++s) {
      Mma<0>(sums.bits[s] + block * kSumsPerBlock, a[s], x[0]);
      Mma<1>(sums.bits[s] + block * kSumsPerBlock, a[s], x[1]);
    }
  }
}

// Over `count` chunks from `first` on. All threads call `fetch_x(chunk, stage)` for each.
template <typename S, typename FetchX>
__device__ SumsOf<S> SumChunks(const Product& product, int32_t row_tile, int32_t first,
                               int32_t count, FetchX fetch_x) {
  extern __shared__ __align__(kWidestLoad) std::byte shared[];
  const auto stage = [&](uint32_t number) { return shared + number % S::kStages * S::kStageBytes; };
  SumsOf<S> sums = {};
#pragma unroll 1
  for (int32_t number = 1 - S::kStages; number < count; ++number) {
    __pipeline_wait_prior(S::kStages - 2);
    __syncthreads();
    if (const int32_t ahead = number + S::kStages - 1; ahead < count) {
      FetchA<S>(product, row_tile, first + ahead, stage(ahead));
      fetch_x(first + ahead, stage(ahead));
    }
    __pipeline_commit();
    if (number >= 0) MultiplyStage<S>(stage(number), threadIdx.x / kWarpSize, sums);
  }
  return sums;
}

}  // namespace sparsewire::two_four::mma
