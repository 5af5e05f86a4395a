#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/segmented/layout.h"

namespace sparsewire::segmented {
namespace {

// The matrix's entries, with a blank for each empty row.
struct Sequence {
  Pattern pattern;
  const int64_t* starts;  // Of each row, and one more.
};

// What a thread's share of a tile holds.
struct Stretch {
  int32_t entries[kEntriesPerShare];  // -1 for a blank.
  uint32_t row_ends = 0;
  int32_t first_row;
  int32_t last_row;
  bool continues;
  bool leaves_open = false;

  __device__ Stretch(const Sequence& sequence, int64_t tile, int lane) {
    const int64_t rows = sequence.pattern.rows;
    int64_t place = tile * kEntriesPerTile + lane * kEntriesPerShare;
    int32_t row = PartitionPoint(rows, [&](int64_t i) { return sequence.starts[i + 1] <= place; });
    first_row = row;
    continues = row < rows && sequence.starts[row] < place;
#pragma unroll
    for (int k = 0; k < kEntriesPerShare; ++k, ++place) {
      const bool blank = row == rows || sequence.pattern.Length(row) == 0;
      entries[k] = blank ? -1 : sequence.pattern.offsets[row] + (place - sequence.starts[row]);
      const bool ends = row < rows && place + 1 == sequence.starts[row + 1];
      last_row = row;
      leaves_open = row < rows && !ends;
      row_ends |= ends << k;
      row += ends;
    }
  }
};

// What a tile needs of each list. They are counts until they are scanned.
struct Needs {
  std::span<int64_t> digits;
  std::span<int64_t> partials;
  std::span<int64_t> cut_rows;
};

// Writes all of each tile but its places in the lists.
void Measure(Builder& builder, Sequence sequence, std::span<Tile> tiles, Needs needs) {
  builder.ForEachWarp(needs.digits.size(), [=] __device__(int64_t tile, int lane) {
    const Stretch stretch(sequence, tile, lane);
    int32_t least = INT32_MAX;
    int32_t most = 0;
    for (const int32_t entry : stretch.entries) {
      if (entry < 0) continue;
      least = min(least, sequence.pattern.columns[entry]);
      most = max(most, sequence.pattern.columns[entry]);
    }
    const int32_t base = WarpMin(least) - 1;
    const uint32_t digits = DivideUp(32 - __clz(max(WarpMax(most) - base, 0)), 4);
    const bool ends_a_row = __any_sync(kWholeWarp, stretch.row_ends != 0);
    const bool leaves_open = Shuffle(stretch.leaves_open, kWarpSize - 1);
    if (lane != 0) return;
    needs.digits[tile] = digits;
    needs.partials[tile] = (stretch.continues && ends_a_row) + leaves_open;
    needs.cut_rows[tile] = leaves_open && (ends_a_row || !stretch.continues);
    if (tile < tiles.size())
      tiles[tile] = {0, digits, stretch.continues, base, stretch.first_row, 0};
  });
}

__device__ void WriteOffsets(const uint32_t (&offsets)[kEntriesPerShare], int digits, int lane,
                             uint32_t* words) {
  for (int plane = 0; plane < digits / 2; ++plane) {
    auto* bytes = reinterpret_cast<uint8_t*>(words + 2 * (plane * kWarpSize + lane));
    for (int k = 0; k < kEntriesPerShare; ++k) bytes[k] = offsets[k] >> 8 * plane;
  }
  if (digits % 2 == 0) return;
  // The first four go in the low halves of the word's bytes, and the others in the high halves.
  uint32_t word = 0;
  for (int k = 0; k < kEntriesPerShare; ++k) {
    word |= offsets[k] >> 4 * (digits - 1) << (k % 4 * 8 + k / 4 * 4);
  }
  words[(digits - 1) * kWarpSize + lane] = word;
}

template <typename Word>
void Fill(Builder& builder, Sequence sequence, const Word* values, std::span<const Tile> tiles,
          uint32_t* digits, Matrix& a) {
  const auto row_ends = builder.Keep<uint8_t>(tiles.size() * kWarpSize);
  const auto words = builder.Keep<Word>(tiles.size() * kEntriesPerTile);
  builder.ForEachWarp(tiles.size(), [=] __device__(int64_t number, int lane) {
    const Stretch stretch(sequence, number, lane);
    const Tile tile = tiles[number];
    uint32_t offsets[kEntriesPerShare];
    for (int k = 0; k < kEntriesPerShare; ++k) {
      const int32_t entry = stretch.entries[k];
      offsets[k] = entry >= 0 ? sequence.pattern.columns[entry] - tile.base : 0;
      words[number * kEntriesPerTile + InterleavedIndex(lane, k, kEntriesPerShare, sizeof(Word))] =
          entry >= 0 ? values[entry] : Word{};
    }
    row_ends[number * kWarpSize + lane] = stretch.row_ends;
    WriteOffsets(offsets, tile.digits, lane, digits + int64_t{tile.first_digit} * kWarpSize);
  });
  a.row_ends = row_ends.data();
  a.entries = words.data();
}

// Gives each tile its places in the lists, and lists the rows that are cut.
Cuts Place(Builder& builder, Sequence sequence, std::span<Tile> tiles, Needs needs) {
  const int32_t partial_count = builder.ExclusiveSum(needs.partials);
  const auto cut_rows = builder.Keep<CutRow>(builder.ExclusiveSum(needs.cut_rows) + 1);
  builder.ForEach(tiles.size() + 1, [=] __device__(int64_t tile) {
    if (tile == tiles.size()) {
      cut_rows.back() = {0, partial_count};
      return;
    }
    tiles[tile].first_digit = needs.digits[tile];
    tiles[tile].first_partial = needs.partials[tile];
    if (needs.cut_rows[tile + 1] > needs.cut_rows[tile]) {
      cut_rows[needs.cut_rows[tile]] = {Stretch(sequence, tile, kWarpSize - 1).last_row,
                                        static_cast<int32_t>(needs.partials[tile + 1] - 1)};
    }
  });
  return ListCuts(builder, cut_rows, partial_count);
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a) {
  const Pattern pattern(a);
  const auto starts = builder.Scratch<int64_t>(a.rows + 1);
  builder.ForEach(a.rows + 1, [=] __device__(int64_t row) {
    starts[row] = row < pattern.rows ? max(pattern.Length(row), 1) : 0;
  });
  const int64_t tile_count = DivideUp(builder.ExclusiveSum(starts), kEntriesPerTile);
  const Sequence sequence = {pattern, starts.data()};

  const auto tiles = builder.Keep<Tile>(tile_count);
  const auto counts = [&] { return builder.Scratch<int64_t>(tile_count + 1); };
  const Needs needs = {counts(), counts(), counts()};
  Measure(builder, sequence, tiles, needs);
  const auto digits = builder.Keep<uint32_t>(builder.ExclusiveSum(needs.digits) * kWarpSize);

  const CodedValues values = CodeValues(builder, a);
  Matrix matrix = {{values.coding, Place(builder, sequence, tiles, needs)}};
  matrix.tile_count = static_cast<int32_t>(tile_count);
  matrix.tiles = tiles.data();
  matrix.digits = digits.data();
  VisitWord(values.coding.size(), [&]<typename Word>(Word) {
    Fill(builder, sequence, static_cast<const Word*>(values.entries), tiles, digits.data(), matrix);
  });
  return matrix;
}

}  // namespace sparsewire::segmented
