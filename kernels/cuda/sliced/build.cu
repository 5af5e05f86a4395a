#include <algorithm>

#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/layout/pieces.h"
#include "kernels/cuda/sliced/layout.h"

namespace sparsewire::sliced {
namespace {

struct RowCensus {
  int32_t empty;
  int32_t longest;
};

RowCensus CountRows(Builder& builder, Pattern pattern) {
  RowCensus* census = builder.Filled(builder.Scratch<RowCensus>(1), 0).data();
  builder.ForEach(pattern.rows, [=] __device__(int64_t row) {
    const int32_t length = pattern.Length(row);
    if (length == 0) atomicAdd(&census->empty, 1);
    if (length > census->longest) atomicMax(&census->longest, length);
  });
  return builder.Read(census);
}

// Each cut costs a partial sum, but there must be enough pieces for the 270,000 threads of a large
// GPU, and short ones share more of x with their neighbours. The first cut also costs a second
// launch, which takes longer than a small product.
int32_t LongestPiece(int64_t entries, int32_t longest_row) {
  constexpr int64_t kPiecesWanted = 1 << 18;
  constexpr int32_t kMost = 128;
  if (longest_row <= kMost) return kMost;
  return RoundUp(std::clamp<int64_t>(entries / kPiecesWanted, 32, kMost), kEntriesPerStep);
}

// The pieces as the slices take them.
struct Order {
  const Piece* pieces;
  const uint32_t* positions;  // Null to take them as they stand.
  int64_t count;

  constexpr int64_t slice_count() const { return DivideUp(count, kPiecesPerSlice); }

  // The last slice is made up with empty pieces.
  __device__ Piece At(int64_t slice, int lane) const {
    const int64_t index = slice * kPiecesPerSlice + lane;
    if (index >= count) return {};
    return pieces[positions != nullptr ? positions[index] : index];
  }
};

// Full pieces come first, because they take longest. Ordered by their first column, all that run at
// one time read the same part of x. The others are sorted by length only within windows, which
// keeps a block's reads of x and writes of y close together. `omitted` is 0, or all the empty ones.
Order SortPieces(Builder& builder, Pattern pattern, std::span<const Piece> pieces, int32_t longest,
                 int64_t omitted) {
  constexpr int kWindowBits = 12;
  const auto keys = builder.Scratch<uint32_t>(pieces.size());
  builder.ForEach(pieces.size(), [=] __device__(int64_t index) {
    const Piece piece = pieces[index];
    // Where y has just been cleared, its end is still in L2, so that goes first.
    const int64_t place = omitted > 0 ? pieces.size() - 1 - index : index;
    const uint32_t window = place >> kWindowBits << kWindowBits;
    keys[index] = piece.length == longest ? pattern.columns[piece.first_entry]
                                          : 1U << 31 | window | (longest - piece.length - 1);
    if (piece.length == 0 && omitted > 0) keys[index] = UINT32_MAX;
  });
  return {pieces.data(), builder.Sort(keys, UINT32_MAX).positions.data(),
          std::ssize(pieces) - omitted};
}

// How many places the longest piece of a slice takes, with its skips.
__device__ int32_t LengthWith(int gap_size, const int32_t* columns, int32_t length, int32_t base) {
  uint32_t places = length;
  for (int k = 0; k < length; ++k) {
    places += (columns[k] - (k > 0 ? columns[k - 1] : base)) / SkipOf(gap_size);
  }
  return WarpMax(places);
}

// Writes all of each slice but its start, which goes to `starts`. Returns the bytes of all.
int64_t Measure(Builder& builder, Pattern pattern, Order order, int value_size,
                std::span<Slice> slices, std::span<int64_t> starts) {
  builder.ForEachWarp(starts.size(), [=] __device__(int64_t number, int lane) {
    const Piece piece = order.At(number, lane);
    const int32_t* columns = pattern.columns + piece.first_entry;
    const int32_t base = WarpMin(piece.length > 0 ? columns[0] : INT32_MAX);
    const int32_t plain = WarpMax(piece.length);
    Slice slice = {0, base, static_cast<int16_t>(plain), 4};
    for (const int16_t gap_size : {2, 1}) {
      // A skip takes as long as an entry, so only a few are worth their bytes.
      const int32_t length = LengthWith(gap_size, columns, piece.length, base);
      if (length > plain + plain / (gap_size == 2 ? 6 : 16)) break;
      if (length * (value_size + gap_size) > slice.length * (value_size + slice.gap_size)) break;
      slice = {0, base, static_cast<int16_t>(length), gap_size};
    }
    if (lane != 0) return;
    starts[number] = BytesOfSlice(slice.length, value_size, slice.gap_size);
    if (number < slices.size()) slices[number] = slice;
  });
  return builder.ExclusiveSum(starts);
}

template <typename Word>
void Fill(Builder& builder, Pattern pattern, const Word* values, Order order,
          std::span<const Slice> slices, std::byte* entries) {
  builder.ForEachWarp(slices.size(), [=] __device__(int64_t number, int lane) {
    const Piece piece = order.At(number, lane);
    const Slice slice = slices[number];
    const uint32_t skip = SkipOf(slice.gap_size);
    uint32_t column = slice.base;
    for (int place = 0, k = 0; place < slice.length; ++place) {
      const uint32_t gap =
          k < piece.length ? min(pattern.columns[piece.Entry(k)] - column, skip) : skip;
      column += gap;
      const Position at = PositionOf(lane, place, slice.length, sizeof(Word), slice.gap_size);
      *reinterpret_cast<Word*>(entries + slice.start + at.value) =
          gap != skip ? values[piece.Entry(k++)] : Word{};
      VisitGap(slice.gap_size, [&]<typename Gap>(Gap) {
        *reinterpret_cast<Gap*>(entries + slice.start + at.gap) = gap;
      });
    }
  });
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a) {
  const Pattern pattern(a);
  const CodedValues values = CodeValues(builder, a);
  const RowCensus rows = CountRows(builder, pattern);
  const int32_t longest = LongestPiece(a.entries, rows.longest);
  const Pieces pieces = CutIntoPieces(builder, a, longest, Cutting::kRuns);
  // Clearing y takes less than a thread for each row, when most have nothing to do.
  const bool omit_empty = rows.empty > a.rows * 3 / 4 && rows.empty < a.rows;
  const Order sorted =
      SortPieces(builder, pattern, pieces.list, longest, omit_empty ? rows.empty : 0);
  const Order natural = {pieces.list.data(), nullptr, sorted.count};

  const auto slices = builder.Keep<Slice>(natural.slice_count());
  const auto starts = builder.Scratch<int64_t>(natural.slice_count() + 1);
  const auto measure = [&](const Order& order) {
    return Measure(builder, pattern, order, values.coding.size(), slices, starts);
  };
  // Sorting saves padding, but costs a target for each piece and scatters the writes of y.
  const int64_t target_bytes = sorted.count * sizeof(Target);
  const bool sort = omit_empty || pieces.cuts.row_count > 0 ||
                    measure(sorted) + 2 * target_bytes < measure(natural);
  const Order order = sort ? sorted : natural;

  std::byte* entries = builder.Keep<std::byte>(measure(order)).data();
  builder.ForEach(slices.size(), [=] __device__(int64_t i) { slices[i].start = starts[i]; });
  VisitWord(values.coding.size(), [&]<typename Word>(Word) {
    Fill(builder, pattern, static_cast<const Word*>(values.entries), order, slices, entries);
  });
  return Matrix{{values.coding, pieces.cuts, omit_empty},
                order.count,
                slices.data(),
                entries,
                sort && builder.ok()
                    ? KeepTargets(builder, pieces.list.first(order.count), order.positions)
                    : nullptr};
}

}  // namespace sparsewire::sliced
