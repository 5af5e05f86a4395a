#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pieces.h"

namespace sparsewire {
namespace {

// Two counts in one number, so that one scan sums both.
struct Counts {
  int32_t cuts;
  int32_t cut_rows;

  static constexpr Counts Unpack(int64_t packed) {
    return {static_cast<int32_t>(packed), static_cast<int32_t>(packed >> 32)};
  }
  constexpr int64_t Pack() const { return int64_t{cut_rows} << 32 | cuts; }
  constexpr int32_t partials() const { return cuts + cut_rows; }
};

__device__ int32_t CutsIn(int32_t length, int32_t longest) { return max(length - 1, 0) / longest; }

}  // namespace

Pieces CutIntoPieces(Builder& builder, const ResidentCsr& a, int32_t longest, Cutting cutting) {
  const Pattern pattern(a);
  const auto counts = builder.Scratch<int64_t>(a.rows + 1);
  builder.ForEach(a.rows + 1, [=] __device__(int64_t row) {
    const int32_t cuts = row < pattern.rows ? CutsIn(pattern.Length(row), longest) : 0;
    counts[row] = Counts{cuts, cuts > 0}.Pack();
  });
  const Counts total = Counts::Unpack(builder.ExclusiveSum(counts));

  const auto pieces = builder.Scratch<Piece>(a.rows + total.cuts);
  const auto cut_rows = builder.Keep<CutRow>(total.cut_rows + 1);
  builder.ForEach(a.rows + 1, [=] __device__(int64_t index) {
    const auto row = static_cast<int32_t>(index);
    const Counts before = Counts::Unpack(counts[row]);
    const int32_t length = row < pattern.rows ? pattern.Length(row) : 0;
    const int32_t count = CutsIn(length, longest) + 1;
    if (count > 1 || row == pattern.rows) cut_rows[before.cut_rows] = {row, before.partials()};
    if (row == pattern.rows) return;
    const int32_t first = pattern.offsets[row];
    for (int32_t k = 0; k < count; ++k) {
      const Target target = count > 1 ? ~(before.partials() + k) : row;
      pieces[index + before.cuts + k] =
          cutting == Cutting::kRuns
              ? Piece{first + k * longest, 1, min(longest, length - k * longest), target}
              : Piece{first + k, count, static_cast<int32_t>(DivideUp(length - k, count)), target};
    }
  });
  return {pieces, ListCuts(builder, cut_rows, total.partials())};
}

const Target* KeepTargets(Builder& builder, std::span<const Piece> pieces,
                          const uint32_t* positions) {
  const auto targets = builder.Keep<Target>(pieces.size());
  builder.ForEach(targets.size(), [list = pieces.data(), positions, targets] __device__(int64_t i) {
    targets[i] = list[positions != nullptr ? positions[i] : i].target;
  });
  return targets.data();
}

}  // namespace sparsewire
