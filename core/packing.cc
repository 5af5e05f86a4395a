// The host's Recoder::Pack and Recoder::Unpack.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/parallel.h"
#include "core/recoder.h"

namespace sparsewire {
namespace {

// Enough that tasks seldom share a cache line of the cutlass layout's interleaved rows.
int64_t RowsPerTask(const Grouping& grouping) {
  return RoundUp(DivideUp(1 << 16, grouping.columns + 1), grouping.interleaved_rows());
}

// A matrix with no columns can have billions of rows in no memory.
int64_t RowsToVisit(const Grouping& grouping) { return grouping.columns == 0 ? 0 : grouping.rows; }

// What packing has found in some groups.
struct Findings {
  Loss loss;
  int64_t first_overfull = kSaturated;
};

// Writes the values that group number `index` keeps, and returns its code.
template <int kWidth, typename T>
[[gnu::always_inline]] inline unsigned PackGroup(const T* group, int64_t index, Pruning pruning,
                                                 T* kept, Findings& findings) {
  std::array<uint32_t, kWidth> keys = {};
  std::array<double, kWidth> squares = {};
  Loss loss;
#pragma GCC unroll 4
  for (int i = 0; i < kWidth; ++i) {
    keys[i] = MagnitudeKey(group[i]);
    squares[i] = Cast<double>(group[i]) * Cast<double>(group[i]);
    loss.non_zeros += keys[i] != 0;
    loss.squares += squares[i];
  }
  const bool overfull = loss.non_zeros > kWidth / 2;
  const unsigned code = ChooseCode<kWidth>(keys.data(), overfull ? pruning : Pruning::kNone);
  for (int slot = 0; slot < kWidth / 2; ++slot) kept[slot] = group[PositionOf(code, slot, kWidth)];
  if (overfull) {
    findings.first_overfull = std::min(findings.first_overfull, index);
    const unsigned others = CodeOfNonZeros(MaskOfCode(code, kWidth) ^ ((1 << kWidth) - 1), kWidth);
    const int first = PositionOf(others, 0, kWidth);
    const int last = PositionOf(others, 1, kWidth);
    loss.dropped = loss.non_zeros - kWidth / 2;
    loss.dropped_squares = squares[first] + (kWidth == 4 ? squares[last] : 0);
    loss.largest_dropped = std::abs(Cast<double>(group[keys[first] > keys[last] ? first : last]));
  }
  findings.loss += loss;
  return code;
}

template <int kWidth, typename T>
Findings PackRow(Grouping grouping, Pruning pruning, int64_t row, const T* dense, T* values,
                 uint8_t* meta) {
  const int64_t groups = grouping.groups_per_row();
  const int64_t whole = grouping.columns / kWidth;
  std::array<T, kWidth> ragged = {};
  std::copy(dense + whole * kWidth, dense + grouping.columns, ragged.begin());
  Findings findings;
  unsigned low = 0;
  for (int64_t group = 0; group < groups; ++group) {
    const unsigned nibble = grouping.NibbleOfCode(
        PackGroup<kWidth>(group < whole ? dense + group * kWidth : ragged.data(),
                          row * groups + group, pruning, values + group * (kWidth / 2), findings));
    if (group % 2 == 1) meta[grouping.ByteOffset(row, group / 2)] = low | nibble << 4;
    low = nibble;
  }
  if (groups % 2 == 1)
    meta[grouping.ByteOffset(row, groups / 2)] = low | grouping.spare_nibble() << 4;
  return findings;
}

void Merge(const Findings& part, Findings& whole) {
  whole.loss += part.loss;
  whole.first_overfull = std::min(whole.first_overfull, part.first_overfull);
}

}  // namespace

absl::StatusOr<PackedParts> Recoder::Pack(View dense, const Grouping& grouping,
                                          Pruning pruning) const {
  const Buffer values = Buffer::Allocate(grouping.value_count() * SizeOf(grouping.dtype));
  const Buffer meta = Buffer::Allocate(grouping.meta_bytes());
  // Each task has its own sums, so that their total does not depend on the number of threads.
  const int64_t rows = RowsToVisit(grouping);
  const int64_t grain = RowsPerTask(grouping);
  std::vector<Findings> parts(DivideUp(rows, grain));
  VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) {
    ParallelFor(rows, grain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        Merge(PackRow<kWidth>(grouping, pruning, row, &dense.At<T>(row, 0),
                              values.As<T>().data() + row * grouping.values_per_row(),
                              meta.As<uint8_t>().data()),
              parts[begin / grain]);
      }
    });
  });
  Findings all;
  for (const Findings& part : parts) Merge(part, all);
  PackedParts packed = {{grouping.dtype, values}, {DType::kI8, meta}, all.loss, {}};
  if (all.first_overfull != kSaturated) packed.first_overfull = all.first_overfull;
  return packed;
}

absl::StatusOr<Elements> Recoder::Unpack(const Array& packed) const {
  const Grouping grouping = GroupingOf(packed);
  const int64_t columns = grouping.columns;
  const Buffer dense = Buffer::Allocate(grouping.rows * columns * SizeOf(grouping.dtype));
  VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) {
    ParallelFor(RowsToVisit(grouping), RowsPerTask(grouping), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const std::span<T> line = dense.As<T>().subspan(row * columns, columns);
        const T* kept = packed.values.As<T>().data() + row * grouping.values_per_row();
        std::ranges::fill(line, T{});
        ForEachKept<kWidth>(grouping, packed.meta.data(), row,
                            [&](int64_t column, int64_t slot) { line[column] = kept[slot]; });
      }
    });
  });
  return Elements(grouping.dtype, dense);
}

}  // namespace sparsewire
