// From a warp's sums to images. A thread's two rows are neighbouring channels of a pixel, so it
// stores them as one word, and needs no trade with other threads.
#pragma once

#include "kernels/cuda/two_four/finish.cuh"

namespace sparsewire::two_four {

// Calls `visit(band, first, lines)` on the thread's two rows of each slab in turn, whose first
// column within the tile is `first`. It is a loop, so that a kernel holds the code of `visit` once.
template <bool kWritesBack, int kBands, int kColumns, typename Visitor>
__device__ void ForEachSlab(Sums<kBands, kColumns>& sums, Visitor visit) {
  constexpr int kTurns = kColumns / kSlabColumns * kBands;
#pragma unroll 1
  for (int turn = 0; turn < kTurns; ++turn) {
    Line lines[2];
    VisitEnum<0, kTurns - 1>(turn, [&](auto known) {
#pragma unroll
      for (int k = 0; k < 2; ++k) lines[k] = LineOf(sums.bits[known % kBands], known / kBands, k);
    });
    visit(turn % kBands, turn / kBands * kSlabColumns, lines);
    if constexpr (kWritesBack) {
      VisitEnum<0, kTurns - 1>(turn, [&](auto known) {
        uint32_t* slab = sums.bits[known % kBands] + known / kBands * kSlabBlocks * kSumsPerBlock;
#pragma unroll
        for (int i = 0; i < 2 * Line::kCount; ++i) {
          slab[Line::SumOf(i / 2) + i % 2 * 2] = lines[i % 2].bits[i / 2];
        }
      });
    }
  }
}

// All of the epilogue but the rounding, in place. `row` is the thread's first.
template <typename A, int kBands, int kColumns>
__device__ void ApplyEpilogue(const Product& product, Sums<kBands, kColumns>& sums, int32_t row,
                              int32_t first_column) {
  ApplyByRow<A>(product, sums, row, kBandRows);
  const bool by_element = product.affine == Product::Affine::kByElement;
  const Activation activation = product.epilogue.activation;
  if (by_element || activation > Activation::kRelu) {
    ForEachSlab<true>(sums, [&](int band, int first, Line(&lines)[2]) {
#pragma unroll
      for (int k = 0; k < 2 && by_element; ++k) {
        const Affine<A> affine(product, row + band * kBandRows + k);
#pragma unroll
        for (int i = 0; i < Line::kCount; ++i) {
          lines[k].bits[i] = affine(lines[k].bits[i], Line::Column(first_column + first, i));
        }
      }
      ActivateLines(activation, lines);
    });
  } else if (activation == Activation::kRelu) {
#pragma unroll
    for (auto& band : sums.bits) {
#pragma unroll
      for (uint32_t& sum : band) sum = __float_as_uint(Relu(__uint_as_float(sum)));
    }
  }
}

// Straight to y, for the channels from `first_row` to before `end_row`.
template <typename A, int kBands, int kColumns>
__device__ void StorePixels(const MutableView& y, Sums<kBands, kColumns>& sums, int32_t row,
                            int32_t first_column, int32_t first_row, int32_t end_row) {
  const bool in_words = y.dtype != DType::kF32 &&
                        (y.layout.column_stride | first_row | end_row) % 2 == 0 &&
                        reinterpret_cast<uintptr_t>(y.data) % 4 == 0;
  ForEachSlab<false>(sums, [&](int band, int first, Line(&lines)[2]) {
    const int32_t channel = row + band * kBandRows;
    const auto is_kept = [&](int k) { return channel + k >= first_row && channel + k < end_row; };
#pragma unroll
    for (int i = 0; i < Line::kCount; ++i) {
      const int64_t pixel = int64_t{first_column} + Line::Column(first, i);
      if (pixel >= y.columns()) break;
      const int64_t at = pixel * y.layout.column_stride + channel;
      const uint32_t word = NarrowedPair({lines[0][i], lines[1][i]}, kDTypeOf<A> == DType::kF16);
      if (in_words) {
        if (is_kept(0)) reinterpret_cast<uint32_t*>(y.data)[at / 2] = word;
        continue;
      }
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        if (!is_kept(k)) continue;
        if (y.dtype == DType::kF32) {
          reinterpret_cast<float*>(y.data)[at + k] = lines[k][i];
        } else {
          reinterpret_cast<uint16_t*>(y.data)[at + k] = word >> 16 * k;
        }
      }
    }
  });
}

}  // namespace sparsewire::two_four
