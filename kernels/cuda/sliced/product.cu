// A team of 1, 2, 4... threads takes a piece. They all read its entries, and each multiplies them
// by its own part of x's rows, for 16 bytes of sums; for a vector, the team is one thread with one
// element. No sum is shared between threads until the pieces of a cut row are added, in a fixed
// order.
#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "core/product_types.h"
#include "kernels/cuda/runtime/for_each.cuh"
#include "kernels/cuda/sliced/product.h"

namespace sparsewire::sliced {
namespace {

// A block holds its registers until its slowest warp ends, so small blocks keep an SM fuller.
constexpr int kBlockThreads = 128;

template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T at[kCount];
};

// The widest word that one load moves, for an object of this size.
template <size_t kBytes>
struct WordOf {
  using Type = std::tuple_element_t<std::bit_width(std::min<size_t>(kBytes, 16)) - 1,
                                    std::tuple<uint8_t, uint16_t, uint32_t, uint2, uint4>>;
};

// Each entry is read once, so it is marked to leave the caches first, and x stays in them.
template <typename T>
__device__ T LoadOnce(const std::byte* address) {
  using Word = typename WordOf<sizeof(T)>::Type;
  Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
  for (int i = 0; i < sizeof(T) / sizeof(Word); ++i) {
    words[i] = __ldcs(reinterpret_cast<const Word*>(address) + i);
  }
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
}

template <typename T, typename Gap>
struct Step {
  Pack<T, kEntriesPerStep> values;
  Pack<Gap, kEntriesPerStep> gaps;

  // `left` entries of the slice remain, from `at` on. Those past its end come back as padding.
  __device__ static Step Load(const std::byte* at, int piece, int left) {
    Step step = {};
    if (left >= kEntriesPerStep) {
      const Position first = PositionOf(piece, 0, kEntriesPerStep, sizeof(T), sizeof(Gap));
      step.values = LoadOnce<decltype(values)>(at + first.value);
      step.gaps = LoadOnce<decltype(gaps)>(at + first.gap);
      return step;
    }
#pragma unroll
    for (int k = 0; k < kEntriesPerStep - 1; ++k) {
      if (k >= left) break;
      const Position single = PositionOf(piece, k, left, sizeof(T), sizeof(Gap));
      step.values.at[k] = LoadOnce<T>(at + single.value);
      step.gaps.at[k] = LoadOnce<Gap>(at + single.gap);
    }
    return step;
  }
};

// `x` points at this thread's part of row 0, and rows are `x_stride` packs apart.
template <typename A, typename Gap, typename X, int kCount>
__device__ Pack<Sum<A>, kCount> SumPiece(const Slice& slice, const std::byte* entries, int piece,
                                         const Pack<X, kCount>* __restrict__ x, int32_t x_stride) {
  Pack<Sum<A>, kCount> sum = {};
  int32_t column = slice.base;
  const std::byte* at = entries + slice.start;
  auto next = Step<A, Gap>::Load(at, piece, slice.length);
  for (int left = slice.length; left > 0; left -= kEntriesPerStep) {
    // The next step is on its way from memory while this one waits for x.
    const auto step = next;
    at += BytesOfSlice(kEntriesPerStep, sizeof(A), sizeof(Gap));
    next = Step<A, Gap>::Load(at, piece, left - kEntriesPerStep);
    Pack<X, kCount> gathered[kEntriesPerStep] = {};
#pragma unroll
    for (int k = 0; k < kEntriesPerStep; ++k) {
      column += step.gaps.at[k];
      if (step.gaps.at[k] != 0) gathered[k] = x[int64_t{column} * x_stride];
    }
#pragma unroll
    for (int k = 0; k < kEntriesPerStep; ++k) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        sum.at[i] = AddProduct(sum.at[i], step.values.at[k], gathered[k].at[i]);
      }
    }
  }
  return sum;
}

template <typename T, int kCount>
__device__ Pack<T, kCount>& PackAt(const MutableView& view, int64_t row, int column) {
  return reinterpret_cast<Pack<T, kCount>*>(
      view.data)[(row * view.layout.row_stride + column) / kCount];
}

template <typename T, int kCount>
__device__ void StoreResult(Pack<T, kCount> sum, int32_t row, int column, const Epilogue& epilogue,
                            const MutableView& y) {
  if (!epilogue.is_identity()) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (column + i < y.columns()) sum.at[i] = epilogue.Apply<T>(sum.at[i], row, column + i);
    }
  }
  PackAt<T, kCount>(y, row, column) = sum;
}

template <typename A, typename X, int kCount>
__global__ void SumPieces(Matrix a, int team_bits, const Pack<X, kCount>* __restrict__ x,
                          int32_t x_stride, Epilogue epilogue, MutableView partials,
                          MutableView y) {
  const int64_t index = ThreadIndex() >> team_bits;
  const int member = threadIdx.x & ((1 << team_bits) - 1);
  const int column = member * kCount;
  if (index >= a.piece_count || column >= y.columns()) return;

  const Slice slice = a.slices[static_cast<uint64_t>(index) / kPiecesPerSlice];
  const Target target = a.targets != nullptr ? __ldcs(a.targets + index) : index;
  const int piece = static_cast<uint64_t>(index) % kPiecesPerSlice;
  const Pack<Sum<A>, kCount> sum =
      slice.gap_size == sizeof(uint16_t)
          ? SumPiece<A, uint16_t>(slice, a.entries, piece, x + member, x_stride)
          : SumPiece<A, uint32_t>(slice, a.entries, piece, x + member, x_stride);
  if (target < 0) {
    PackAt<Sum<A>, kCount>(partials, ~target, column) = sum;
  } else {
    StoreResult(sum, target, column, epilogue, y);
  }
}

template <typename T>
__device__ T ShuffleXor(T number, int distance) {
  if constexpr (kIsComplex<T>) {
    return {ShuffleXor(number.real, distance), ShuffleXor(number.imag, distance)};
  } else {
    return __shfl_xor_sync(kWholeWarp, number, distance);
  }
}

// A warp takes a cut row, and its teams take turns at the partial sums.
template <typename T, int kCount>
__global__ void SumCutRows(Matrix a, int team_bits, Epilogue epilogue, MutableView partials,
                           MutableView y) {
  const int64_t index = ThreadIndex() / kWarpSize;
  if (index >= a.cut_row_count) return;
  const int team = threadIdx.x % kWarpSize >> team_bits;
  const int column = (threadIdx.x & ((1 << team_bits) - 1)) * kCount;
  const CutRow cut = a.cut_rows[index];
  const int32_t end = column < y.columns() ? a.cut_rows[index + 1].first_partial : 0;

  Pack<T, kCount> sum = {};
  for (int32_t at = cut.first_partial + team; at < end; at += kWarpSize >> team_bits) {
    const Pack<T, kCount> partial = PackAt<T, kCount>(partials, at, column);
#pragma unroll
    for (int i = 0; i < kCount; ++i) sum.at[i] = Add(sum.at[i], partial.at[i]);
  }
  for (int distance = kWarpSize / 2; distance >= 1 << team_bits; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sum.at[i] = Add(sum.at[i], ShuffleXor(sum.at[i], distance));
  }
  if (team == 0 && column < y.columns()) StoreResult(sum, cut.row, column, epilogue, y);
}

template <typename A, typename X, int kCount>
cudaError_t Launch(const Matrix& a, View x, const Epilogue& epilogue, MutableView partials,
                   MutableView y, cudaStream_t stream) {
  const int team_bits = std::bit_width<uint64_t>(DivideUp(y.columns(), kCount) - 1);
  SumPieces<A, X, kCount>
      <<<DivideUp(a.piece_count << team_bits, kBlockThreads), kBlockThreads, 0, stream>>>(
          a, team_bits, reinterpret_cast<const Pack<X, kCount>*>(x.data),
          x.layout.row_stride / kCount, epilogue, partials, y);
  if (a.cut_row_count > 0) {
    SumCutRows<Sum<A>, kCount>
        <<<DivideUp(a.cut_row_count * kWarpSize, kBlockThreads), kBlockThreads, 0, stream>>>(
            a, team_bits, epilogue, partials, y);
  }
  return cudaGetLastError();
}

}  // namespace

cudaError_t LaunchProduct(const Matrix& a, View x, const Epilogue& epilogue, MutableView partials,
                          MutableView y, cudaStream_t stream) {
  return VisitProductTypes(a.dtype, x.dtype, [&]<typename A, typename X>(A, X) {
    return y.columns() == 1
               ? Launch<A, X, 1>(a, x, epilogue, partials, y, stream)
               : Launch<A, X, 16 / sizeof(Sum<A>)>(a, x, epilogue, partials, y, stream);
  });
}

}  // namespace sparsewire::sliced
