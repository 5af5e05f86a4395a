// From a warp's sums to y, through the epilogue. It goes a slab of 32 columns at a time, in a loop,
// so that a kernel holds the code for the epilogue only once.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>

#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {

// As bits, so that the same registers serve floats and integers.
template <int kBands, int kColumns>
struct Sums {
  static constexpr int kPerBand = kColumns / kBlockColumns * kSumsPerBlock;
  static constexpr int kQuads = kBands * kPerBand / 4;

  uint32_t bits[kBands][kPerBand];

  // These two take the sums four at a time, to pass them between blocks.
  __device__ uint4 Quad(int index) const {
    const uint32_t* at = &bits[index * 4 / kPerBand][index * 4 % kPerBand];
    return {at[0], at[1], at[2], at[3]};
  }

  template <typename A>
  __device__ void AddQuad(int index, uint4 quad) {
    uint32_t* at = &bits[index * 4 / kPerBand][index * 4 % kPerBand];
    const uint32_t terms[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      at[i] = std::bit_cast<uint32_t>(
          Add(std::bit_cast<Sum<A>>(at[i]), std::bit_cast<Sum<A>>(terms[i])));
    }
  }
};

inline constexpr int kSlabBlocks = 4;
inline constexpr int kSlabColumns = kSlabBlocks * kBlockColumns;

// A thread's part of one row of a slab.
struct Line {
  static constexpr int kCount = 2 * kSlabBlocks;

  uint32_t bits[kCount];

  // The sum that element `i` is, in the first of the thread's rows.
  static constexpr int SumOf(int i) { return i / 2 * kSumsPerBlock + i % 2; }

  __device__ static int32_t Column(int32_t first, int i) {
    return first + ColumnOfSum(LaneIndex(), SumOf(i));
  }

  __device__ float operator[](int i) const { return __uint_as_float(bits[i]); }
  __device__ void Set(int i, float value) { bits[i] = __float_as_uint(value); }
};

template <int kPerBand>
__device__ Line LineOf(const uint32_t (&sums)[kPerBand], int slab, int row) {
  Line line = {};
#pragma unroll
  for (int i = 0; i < Line::kCount; ++i) {
    const int sum = slab * kSlabBlocks * kSumsPerBlock + Line::SumOf(i) + 2 * row;
    if (sum < kPerBand) line.bits[i] = sums[sum];
  }
  return line;
}

__device__ inline float ReadResult(const View& view, int64_t row, int64_t column) {
  if (view.dtype == DType::kF32) return view.At<float>(row, column);
  if (view.dtype == DType::kF16) return view.At<Float16>(row, column);
  return view.At<BFloat16>(row, column);
}

// The part of the epilogue before the activation, for one row. It leaves floats.
template <typename A>
class Affine {
 public:
  __device__ Affine(const Product& product, int32_t row)
      : product_(product),
        row_(min(row, product.a.rows - 1)),
        scale_(Cast<W>(product.epilogue.alpha) * Entry(product.epilogue.scale_per_row, row_, 1)),
        bias_(Entry(product.epilogue.bias_per_row, row_, -0.0)) {}

  // When nothing depends on the column.
  __device__ uint32_t operator()(uint32_t sum) const { return Bits(scale_ * Number(sum) + bias_); }

  __device__ uint32_t operator()(uint32_t sum, int32_t column) const {
    const Epilogue& epilogue = product_.epilogue;
    column = min(column, static_cast<int32_t>(product_.y.columns()) - 1);
    W z = scale_ * Entry(epilogue.scale_per_column, column, 1) * Number(sum);
    if (epilogue.reads_c()) z += Cast<W>(epilogue.beta) * ReadResult(epilogue.c, row_, column);
    return Bits(z + bias_ + Entry(epilogue.bias_per_column, column, -0.0));
  }

 private:
  using W = Epilogue::Working<Sum<A>, float>;

  __device__ static W Entry(const void* vector, int32_t index, W absent) {
    return vector != nullptr ? __ldg(static_cast<const W*>(vector) + index) : absent;
  }
  __device__ static W Number(uint32_t sum) { return std::bit_cast<Sum<A>>(sum); }
  __device__ static uint32_t Bits(W z) { return __float_as_uint(static_cast<float>(z)); }

  const Product& product_;
  const int32_t row_;
  const W scale_;
  const W bias_;
};

// Calls `visit` with `value` as a constant, so that a loop need not ask what it is at each turn.
template <auto kFirst, auto kLast, typename Visitor>
__device__ void VisitEnum(decltype(kFirst) value, Visitor visit) {
  if (value == kFirst) return visit(std::integral_constant<decltype(kFirst), kFirst>{});
  if constexpr (kFirst != kLast) {
    VisitEnum<decltype(kFirst)(static_cast<int>(kFirst) + 1), kLast>(value, visit);
  }
}

__device__ inline void ActivateLines(Activation activation, Line (&lines)[2]) {
  VisitEnum<Activation::kRelu, Activation::kTanh>(activation, [&](auto known) {
#pragma unroll
    for (Line& line : lines) {
#pragma unroll
      for (int i = 0; i < Line::kCount; ++i) line.Set(i, Activate(known, line[i]));
    }
  });
}

// With a gate, the result is left in the first line.
__device__ inline void ActivateOrGate(const Epilogue& epilogue, Line (&lines)[2]) {
  if (epilogue.has_gate()) {
    return VisitEnum<Gate::kGlu, Gate::kSwigluOai>(epilogue.gate, [&](auto gate) {
#pragma unroll
      for (int i = 0; i < Line::kCount; ++i) {
        lines[0].Set(i, ApplyGate(gate, lines[0][i], lines[1][i]));
      }
    });
  }
  ActivateLines(epilogue.activation, lines);
}

// Rounds two numbers to 16 bits each.
__device__ inline uint32_t NarrowedPair(float2 pair, bool to_f16) {
  return to_f16 ? std::bit_cast<uint32_t>(__half2_raw(__float22half2_rn(pair)))
                : std::bit_cast<uint32_t>(__nv_bfloat162_raw(__float22bfloat162_rn(pair)));
}

// Rounds a line to 16 bits, and trades it for one whole block of the quad's.
__device__ inline Pack<uint32_t, kSlabBlocks> Narrowed(const Line& line, bool to_f16) {
  Pack<uint32_t, kSlabBlocks> words;
#pragma unroll
  for (int i = 0; i < kSlabBlocks; ++i) {
    words.at[i] = NarrowedPair({line[2 * i], line[2 * i + 1]}, to_f16);
  }
#pragma unroll
  for (int distance = 1; distance <= 2; ++distance) {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      uint32_t& if_low = words.at[TradedWord(0, distance, turn)];
      uint32_t& if_high = words.at[TradedWord(distance, distance, turn)];
      const bool high = (LaneIndex() & distance) != 0;
      const uint32_t got = __shfl_xor_sync(kWholeWarp, high ? if_high : if_low, distance);
      if_high = high ? got : if_high;
      if_low = high ? if_low : got;
    }
  }
  return words;
}

// Stores a few neighbours in a row of y. With `kAligned`, they are one word, wholly in y or
// outside.
template <bool kAligned, typename T, int kCount>
__device__ void StoreRun(const MutableView& y, int32_t row, int32_t column, Pack<T, kCount> run) {
  const auto columns = static_cast<int32_t>(y.columns());
  if constexpr (kAligned) {
    T* start =
        reinterpret_cast<T*>(y.data) + int64_t{row} * static_cast<int32_t>(y.layout.row_stride);
    if (row < static_cast<int32_t>(y.rows()) && column < columns) {
      *reinterpret_cast<Pack<T, kCount>*>(start + column) = run;
    }
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (row < y.rows() && column + i < columns) y.At<T>(row, column + i) = run.at[i];
    }
  }
}

// The first line goes to `row`, and the second to the next unless there is a gate. Of 32-bit
// results, a quad's pairs already fill a sector of memory.
template <typename A, bool kAligned>
__device__ void StoreLines(const Product& product, int32_t row, int32_t first,
                           const Line (&lines)[2]) {
  const MutableView& y = product.y;
  const int32_t rows[] = {row, product.epilogue.has_gate() ? INT32_MAX : row + 1};
  if (y.dtype == DType::kF32 || y.dtype == DType::kI32) {
#pragma unroll
    for (int i = 0; i < 2 * Line::kCount; i += 2) {
      const uint32_t* pair = &lines[i / Line::kCount].bits[i % Line::kCount];
      StoreRun<kAligned>(y, rows[i / Line::kCount], Line::Column(first, i % Line::kCount),
                         Pack<uint32_t, 2>{pair[0], pair[1]});
    }
    return;
  }
  const bool to_f16 = (std::is_integral_v<A> ? y.dtype : kDTypeOf<A>) == DType::kF16;
  const Pack<uint32_t, kSlabBlocks> blocks[] = {Narrowed(lines[0], to_f16),
                                                Narrowed(lines[1], to_f16)};
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    StoreRun<kAligned>(y, rows[k], first + ColumnAfterTrade(LaneIndex(), 0),
                       std::bit_cast<Pack<uint16_t, kBlockColumns>>(blocks[k]));
  }
}

// The affine part of the epilogue, if it depends on the row alone.
template <typename A, int kBands, int kColumns>
__device__ void ApplyByRow(const Product& product, Sums<kBands, kColumns>& sums, int32_t first_row,
                           int32_t band_distance) {
  if (product.affine != Product::Affine::kByRow) return;
#pragma unroll
  for (int i = 0; i < 2 * kBands; ++i) {
    const Affine<A> affine(product, first_row + i / 2 * band_distance + i % 2);
#pragma unroll
    for (int sum = 0; sum < sums.kPerBand; ++sum) {
      if (RowOfSum(0, sum) == i % 2) sums.bits[i / 2][sum] = affine(sums.bits[i / 2][sum]);
    }
  }
}

// `warp` counts within the block's two warpgroups, and all its threads must call this.
template <typename A, int kBands, int kColumns>
__device__ void Finish(const Product& product, Sums<kBands, kColumns>& sums, int32_t row_tile,
                       int32_t first_column, int warp) {
  const bool across = kBands == 2 && product.pairs_bands();
  const int32_t first_band = product.BandOf(row_tile, 0, kBands);
  if (first_band >= product.a.bands) return;
  const int32_t first_row = first_band * kBandRows + warp * kWarpRows + RowOfSum(LaneIndex(), 0);
  const int32_t band_distance = across ? product.a.rows / 2 : kBandRows;

  ApplyByRow<A>(product, sums, first_row, band_distance);

  // A turn takes two lines of a slab: the thread's two rows in a band, or one across both bands.
  constexpr int kSlabs = DivideUp(kColumns, kSlabColumns);
#pragma unroll 1
  for (int turn = 0; turn < kSlabs * kBands; ++turn) {
    const int32_t first = first_column + turn / kBands * kSlabColumns;
    const int32_t row = first_row + turn % kBands * (across ? 1 : kBandRows);
    Line lines[2];
    // Registers cannot be picked by a number that is known only at run time.
    VisitEnum<0, kSlabs * kBands - 1>(turn, [&](auto known) {
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        lines[k] = across ? LineOf(sums.bits[k % kBands], known / kBands, known % kBands)
                          : LineOf(sums.bits[known % kBands], known / kBands, k);
      }
    });
    if (product.affine == Product::Affine::kByElement) {
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const Affine<A> affine(product, row + k * (across ? band_distance : 1));
#pragma unroll
        for (int i = 0; i < Line::kCount; ++i) {
          lines[k].bits[i] = affine(lines[k].bits[i], Line::Column(first, i));
        }
      }
    }
    if (!product.epilogue.is_linear()) ActivateOrGate(product.epilogue, lines);
    const int32_t y_row = product.epilogue.has_gate() && !across ? row / 2 : row;
    product.aligned ? StoreLines<A, true>(product, y_row, first, lines)
                    : StoreLines<A, false>(product, y_row, first, lines);
  }
}

}  // namespace sparsewire::two_four
