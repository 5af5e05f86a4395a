#include <algorithm>

#include "core/product_types.h"
#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/two_four/layout.h"

namespace sparsewire::two_four {
namespace {

constexpr int kGroupColumns = 4;
constexpr int kSpanGroups = 4;  // Their codes make 16 bits.

// How many entries a row may have.
struct Lengths {
  int64_t least;
  int64_t most;
};

constexpr Lengths LengthsFor(int64_t columns) {
  const int64_t whole = columns / kGroupColumns * 2;
  const int64_t left = columns % kGroupColumns;
  return {whole + std::max<int64_t>(left - 2, 0), whole + std::min<int64_t>(left, 2)};
}

bool IsTwoFour(Builder& builder, const ResidentCsr& a) {
  const Lengths lengths = LengthsFor(a.columns);
  if (a.entries < a.rows * lengths.least || a.entries > a.rows * lengths.most) return false;
  const Pattern pattern(a);
  int32_t* faults = builder.Filled(builder.Scratch<int32_t>(1), 0).data();
  builder.ForEachWarp(a.rows, [=] __device__(int64_t row, int lane) {
    const int32_t length = pattern.Length(row);
    bool fits = length >= lengths.least && length <= lengths.most;
    for (int32_t k = lane; fits && k < length; k += kWarpSize) {
      fits = pattern.columns[pattern.offsets[row] + k] / kGroupColumns == k / 2;
    }
    if (!fits) atomicOr(faults, 1);
  });
  return builder.Read(faults) == 0;
}

template <typename A>
bool IsFinite(Builder& builder, const ResidentCsr& a) {
  const A* values = a.values.As<A>().data();
  int32_t* faults = builder.Filled(builder.Scratch<int32_t>(1), 0).data();
  builder.ForEach(a.entries, [=] __device__(int64_t entry) {
    if (!isfinite(Cast<float>(values[entry]))) atomicOr(faults, 1);
  });
  return builder.Read(faults) == 0;
}

// A thread writes a span of a row. An entry that the row lacks is a zero at the end of its group,
// where x is read as zero too.
template <typename A>
const std::byte* Fill(Builder& builder, const ResidentCsr& csr, Matrix a) {
  constexpr int kChunkSpans = kChunkDepthBytes / sizeof(A) / (kSpanGroups * kGroupColumns);
  const Pattern pattern(csr);
  const A* values = csr.values.As<A>().data();
  const int64_t row_spans = int64_t{a.chunks} * kChunkSpans;
  std::byte* data =
      builder.Keep<std::byte>(int64_t{a.bands} * a.chunks * kBandChunkBytes<A>).data();
  builder.ForEach(a.bands * row_spans * kBandRows, [=] __device__(int64_t index) {
    const int64_t row = index / row_spans;
    const int64_t span = index % row_spans;
    const int64_t length = row < a.rows ? pattern.Length(row) : 0;
    std::byte* chunk = data + a.OffsetOf<A>(row / kBandRows, span / kChunkSpans) +
                       row % kBandRows / kStripRows * ChunkBytes(sizeof(A));
    uint32_t codes = 0;
    for (int i = 0; i < 2 * kSpanGroups; ++i) {
      const int64_t k = span * 2 * kSpanGroups + i;
      const int64_t entry = k < length ? pattern.offsets[row] + k : -1;
      codes |= (entry >= 0 ? pattern.columns[entry] % kGroupColumns : 2 + i % 2) << 2 * i;
      const int byte = k * sizeof(A) % (kChunkDepthBytes / 2);
      *reinterpret_cast<A*>(chunk + ValueOffset(row % kStripRows, byte)) =
          entry >= 0 ? values[entry] : A{};
    }
    *reinterpret_cast<uint16_t*>(
        chunk + CodeOffset(row % kStripRows, span % kChunkSpans, sizeof(A))) = codes;
  });
  return data;
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a) {
  if (!IsShortFloat(a.dtype) && a.dtype != DType::kI8) return std::nullopt;
  if (a.entries == 0 || !IsTwoFour(builder, a)) return std::nullopt;
  Matrix matrix = {a.dtype, static_cast<int32_t>(a.rows), static_cast<int32_t>(a.columns),
                   static_cast<int32_t>(DivideUp(a.rows, kBandRows)),
                   static_cast<int32_t>(DivideUp(a.columns * SizeOf(a.dtype), kChunkDepthBytes))};
  VisitTensorType(a.dtype, [&]<typename A>(A) {
    matrix.data = Fill<A>(builder, a, matrix);
    matrix.finite = IsFinite<A>(builder, a);
  });
  return matrix;
}

}  // namespace sparsewire::two_four
