#pragma once

#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/two_four/layout.h"

namespace sparsewire::two_four {

// The rows and columns that a block multiplies, and how x reaches it: in lines, which are rows of a
// 16-bit matrix, and columns of an i8 one or of a window.
template <typename Value, int kBandsOf, int kColumnsOf, bool kLinesAreRows = sizeof(Value) == 2>
struct TileShape {
  using A = Value;
  static constexpr int kBands = kBandsOf;
  static constexpr int kColumns = kColumnsOf;
  static constexpr int kDepth = kChunkDepthBytes / sizeof(A);
  static constexpr int kChunkBytes = kBandChunkBytes<A>;
  static constexpr bool kByRows = kLinesAreRows;
  static constexpr int kLines = kByRows ? kDepth : kColumns;
};

// A thread's registers for one chunk of a strip.
template <typename A>
struct Operand {
  uint4 values[kStepsPerChunk];
  Pack<uint32_t, CodeWords(sizeof(A))> codes;

  // `block_warp` counts within the band.
  __device__ static Operand Load(const std::byte* band_chunk, int block_warp) {
    const std::byte* chunk = band_chunk + block_warp / kStripWarps * ChunkBytes(sizeof(A));
    const int warp = block_warp % kStripWarps;
    const int lane = LaneIndex();
    return {
        {*reinterpret_cast<const uint4*>(chunk + ValuesOfThread(warp, 0, lane)),
         *reinterpret_cast<const uint4*>(chunk + ValuesOfThread(warp, 1, lane))},
        *reinterpret_cast<const decltype(codes)*>(chunk + CodesOfThread(warp, lane, sizeof(A)))};
  }

  __device__ uint32_t CodesOf(int step) const { return codes.at[step % CodeWords(sizeof(A))]; }

  // Which threads of a quad have the codes of a step.
  static constexpr int Selector(int step) { return sizeof(A) == 2 ? step : 0; }
};

// How PTX spells the depth and the types of an instruction on A.
template <typename A>
struct Spelling {
  static constexpr char kDepth[] = "k32";
  static constexpr char kSums[] = "f32";
  static constexpr char kValues[] = "f16";
};

template <>
struct Spelling<BFloat16> : Spelling<Float16> {
  static constexpr char kValues[] = "bf16";
};

template <>
struct Spelling<int8_t> {
  static constexpr char kDepth[] = "k64";
  static constexpr char kSums[] = "s32";
  static constexpr char kValues[] = "s8";
};

__device__ inline uint32_t SharedAddress(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

}  // namespace sparsewire::two_four
