// Each panel marks its columns in a bitmap that runs from its first to its last, and a scan of the
// bits ranks them.
#include "kernels/cuda/tiled/panels.cuh"

namespace sparsewire::tiled {
namespace {

constexpr int kWordBits = 32;

struct Bitmaps {
  std::span<int32_t> first_columns;  // Of each panel.
  std::span<int64_t> first_words;    // Of each panel, and one more.
  std::span<uint32_t> words;
  std::span<int64_t> marks_before;  // Each word, and one more.

  __device__ int64_t BitOf(int64_t panel, int32_t column) const {
    return first_words[panel] * kWordBits + (column - first_columns[panel]);
  }

  __device__ int32_t MarksIn(int64_t panel) const {
    return marks_before[first_words[panel + 1]] - marks_before[first_words[panel]];
  }

  __device__ int32_t RankOf(int64_t panel, int32_t column) const {
    const int64_t bit = BitOf(panel, column);
    const uint32_t earlier = words[bit / kWordBits] & ((1U << bit % kWordBits) - 1);
    return marks_before[bit / kWordBits] - marks_before[first_words[panel]] + __popc(earlier);
  }
};

// Returns how many words the bitmaps take.
int64_t Measure(Builder& builder, Pattern pattern, Panels panels, Bitmaps bitmaps) {
  builder.ForEachWarp(panels.count() + 1, [=] __device__(int64_t panel, int lane) {
    int32_t first = INT32_MAX;
    int32_t last = -1;
    for (int thread = lane; thread < panels.threads(); thread += kWarpSize) {
      const Piece piece = panels.Of(panel * panels.threads() + thread);
      if (piece.length == 0) continue;
      first = min(first, pattern.columns[piece.Entry(0)]);
      last = max(last, pattern.columns[piece.Entry(piece.length - 1)]);
    }
    first = WarpMin(first);
    last = WarpMax(last);
    if (lane != 0) return;
    bitmaps.first_columns[panel] = first;
    bitmaps.first_words[panel] = DivideUp(int64_t{last} + 1 - first, kWordBits);
  });
  return builder.ExclusiveSum(bitmaps.first_words);
}

// Returns how many bits are set.
int64_t Mark(Builder& builder, Pattern pattern, Panels panels, Bitmaps bitmaps) {
  builder.ForEachWarp(panels.pieces.size(), [=] __device__(int64_t thread, int lane) {
    const Piece piece = panels.Of(thread);
    for (int k = lane; k < piece.length; k += kWarpSize) {
      const int64_t bit = bitmaps.BitOf(thread / panels.threads(), pattern.columns[piece.Entry(k)]);
      const uint32_t mark = 1U << bit % kWordBits;
      uint32_t& word = bitmaps.words[bit / kWordBits];
      if ((word & mark) == 0) atomicOr(&word, mark);
    }
  });
  builder.ForEach(bitmaps.marks_before.size(), [=] __device__(int64_t word) {
    bitmaps.marks_before[word] = word < bitmaps.words.size() ? __popc(bitmaps.words[word]) : 0;
  });
  return builder.ExclusiveSum(bitmaps.marks_before);
}

UsedColumns Rank(Builder& builder, const ResidentCsr& a, Panels panels, Bitmaps bitmaps) {
  const Pattern pattern(a);
  const auto first_tiles = builder.Keep<int64_t>(panels.count() + 1);
  builder.ForEach(first_tiles.size(), [=] __device__(int64_t panel) {
    first_tiles[panel] =
        panel < panels.count() ? DivideUp(bitmaps.MarksIn(panel), panels.threads()) : 0;
  });
  const int64_t tile_count = builder.ExclusiveSum(first_tiles);
  const auto columns = builder.Filled(builder.Keep<int32_t>(tile_count * panels.threads()), 0xff);
  const auto ranks = builder.Scratch<int32_t>(a.entries);
  builder.ForEachWarp(panels.pieces.size(), [=] __device__(int64_t thread, int lane) {
    const Piece piece = panels.Of(thread);
    const int64_t panel = thread / panels.threads();
    for (int k = lane; k < piece.length; k += kWarpSize) {
      const int32_t column = pattern.columns[piece.Entry(k)];
      const int32_t rank = bitmaps.RankOf(panel, column);
      ranks[piece.Entry(k)] = rank;
      columns[first_tiles[panel] * panels.threads() + rank] = column;
    }
  });
  return {first_tiles, columns, ranks.data()};
}

}  // namespace

std::optional<UsedColumns> ListUsedColumns(Builder& builder, const ResidentCsr& a, Panels panels,
                                           int64_t most) {
  const Pattern pattern(a);
  Bitmaps bitmaps = {builder.Scratch<int32_t>(panels.count() + 1),
                     builder.Scratch<int64_t>(panels.count() + 1)};
  const int64_t word_count = Measure(builder, pattern, panels, bitmaps);
  if (word_count > std::max(a.entries / 2, kMiB)) return std::nullopt;  // They would outweigh it.
  bitmaps.words = builder.Filled(builder.Scratch<uint32_t>(word_count), 0);
  bitmaps.marks_before = builder.Scratch<int64_t>(word_count + 1);
  if (Mark(builder, pattern, panels, bitmaps) > most) return std::nullopt;
  return Rank(builder, a, panels, bitmaps);
}

}  // namespace sparsewire::tiled
