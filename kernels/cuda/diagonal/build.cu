#include "kernels/cuda/diagonal/layout.h"
#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pack.cuh"

namespace sparsewire::diagonal {
namespace {

constexpr int32_t kNoDiagonal = INT32_MAX;

// A warp's way through a band, from its leftmost diagonal to its rightmost.
class Merge {
 public:
  __device__ Merge(Pattern pattern, Bands bands, int64_t band, int lane)
      : columns_(pattern.columns) {
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) {
      const uint32_t row = bands.Row(band, lane, k);
      if (row >= pattern.rows) continue;
      rows_[k] = row;
      next_[k] = pattern.offsets[row];
      ends_[k] = pattern.offsets[row + 1];
    }
  }

  __device__ int64_t EntriesLeft() const {
    int32_t count = 0;
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) count += ends_[k] - next_[k];
    return WarpSum(count);
  }

  // Returns the distance of the next diagonal, and gives each row's entry on it, or -1.
  __device__ int32_t Next(int32_t (&entries)[kRowsPerThread]) {
    int32_t distances[kRowsPerThread];
    int32_t least = kNoDiagonal;
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) {
      distances[k] = next_[k] < ends_[k] ? columns_[next_[k]] - rows_[k] : kNoDiagonal;
      least = min(least, distances[k]);
    }
    least = WarpMin(least);
#pragma unroll
    for (int k = 0; k < kRowsPerThread; ++k) entries[k] = distances[k] == least ? next_[k]++ : -1;
    return least;
  }

 private:
  const int32_t* columns_;
  int32_t rows_[kRowsPerThread] = {};
  int32_t next_[kRowsPerThread] = {};
  int32_t ends_[kRowsPerThread] = {};
};

struct Survey {
  Bands bands;
  std::span<int64_t> first_diagonals;
  int64_t diagonal_count;
};

// A band that is mostly holes, or that would keep one warp long, spoils the whole matrix: it is
// counted as so many diagonals that the matrix is declined.
Survey CountDiagonals(Builder& builder, const ResidentCsr& a, int period) {
  const Pattern pattern(a);
  const Bands bands = {a.rows, period};
  const bool tiny = IsTiny(a);
  const auto counts = builder.Scratch<int64_t>(bands.count() + 1);
  builder.ForEachWarp(counts.size(), [=] __device__(int64_t band, int lane) {
    Merge merge(pattern, bands, band, lane);
    const int64_t most = tiny ? kMaxExtent : min(64 + merge.EntriesLeft() / 16, int64_t{1024});
    int32_t entries[kRowsPerThread];
    int64_t count = 0;
    while (count <= most && merge.Next(entries) != kNoDiagonal) ++count;
    if (lane == 0) counts[band] = count <= most ? count : kMaxExtent;
  });
  return {bands, counts, builder.ExclusiveSum(counts)};
}

template <typename Word>
Matrix Fill(Builder& builder, Pattern pattern, CodedValues values, Survey survey) {
  const auto firsts = builder.Keep<int64_t>(survey.first_diagonals.size());
  const auto distances = builder.Keep<int32_t>(survey.diagonal_count);
  const auto masks = builder.Keep<Mask>(survey.diagonal_count);
  const auto words = builder.Keep<Word>(survey.diagonal_count * kRowsPerBand);
  builder.ForEachWarp(firsts.size(), [=] __device__(int64_t band, int lane) {
    int64_t diagonal = survey.first_diagonals[band];
    if (lane == 0) firsts[band] = diagonal;
    Merge merge(pattern, survey.bands, band, lane);
    int32_t entries[kRowsPerThread];
    for (int32_t distance; (distance = merge.Next(entries)) != kNoDiagonal; ++diagonal) {
      if (lane == 0) distances[diagonal] = distance;
#pragma unroll
      for (int k = 0; k < kRowsPerThread; ++k) {
        const uint32_t present = __ballot_sync(kWholeWarp, entries[k] >= 0);
        if (lane == 0) masks[diagonal].words[k] = present;
        words[diagonal * kRowsPerBand + InterleavedIndex(lane, k, kRowsPerThread, sizeof(Word))] =
            entries[k] >= 0 ? static_cast<const Word*>(values.entries)[entries[k]] : Word{};
      }
    }
  });
  return {{values.coding},  survey.bands, firsts.data(),
          distances.data(), masks.data(), words.data()};
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a) {
  Survey best = CountDiagonals(builder, a, 1);
  for (const int period : {2, 3, 4, 6}) {
    // A period spreads out the reads of x, so it has to earn its place.
    const Survey other = CountDiagonals(builder, a, period);
    if (other.diagonal_count < best.diagonal_count * 0.95) best = other;
  }
  if (!IsTiny(a) && best.diagonal_count * kRowsPerBand > 2 * a.entries) return std::nullopt;
  const CodedValues values = CodeValues(builder, a);
  return VisitWord(values.coding.size(), [&]<typename Word>(Word) {
    return Fill<Word>(builder, Pattern(a), values, best);
  });
}

}  // namespace sparsewire::diagonal
