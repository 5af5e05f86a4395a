// Sliced ELL with gaps: the layout that our kernel reads at every width of x.
//
// Rows are cut into pieces of bounded length, and 32 pieces of like length make a slice. A slice is
// stored step by step: the next four values of each piece, then their four columns, so that a
// warp's loads are wide and contiguous. The last one to three entries of a slice are stored singly.
//
// A column is stored as its gap from the one before, in 16 bits if the whole slice allows it.
// Columns rise strictly, so a gap of 0 is free to mark padding, which then never touches x.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace sparsewire::sliced {

// One piece for each thread of a warp.
inline constexpr int kPiecesPerSlice = 32;

// Four entries a step make each f32 value load 16 bytes wide, the widest that a thread can issue.
inline constexpr int kEntriesPerStep = 4;

// Loaded as one 16-byte word.
struct alignas(16) Slice {
  int64_t start;     // In bytes.
  int32_t base;      // The column that each piece's first gap counts from.
  int16_t length;    // Of its longest piece.
  int16_t gap_size;  // 2 or 4 bytes.
};

// Where a piece's sum goes: to row `target` of y, or if that is negative, to partial sum `~target`.
using Target = int32_t;

// A row of several pieces. Its partial sums run up to those of the next such row.
struct CutRow {
  int32_t row;
  int32_t first_partial;
};

// All pointers are to device memory.
struct Matrix {
  DType dtype = DType::kF32;
  int64_t piece_count = 0;
  int64_t cut_row_count = 0;
  const Slice* slices = nullptr;
  const std::byte* entries = nullptr;
  const Target* targets = nullptr;   // Null if piece i is the whole of row i.
  const CutRow* cut_rows = nullptr;  // With one more, to end the last.
};

// Byte offsets within a slice.
struct Position {
  int64_t value;
  int64_t gap;
};

// Where entry `k` of piece `piece` lies in a slice whose longest piece has `length` entries.
constexpr Position PositionOf(int piece, int k, int length, int value_size, int gap_size) {
  const int first = k - k % kEntriesPerStep;
  const int64_t step = int64_t{first} * kPiecesPerSlice * (value_size + gap_size);
  const bool whole = length - first >= kEntriesPerStep;
  const int count = whole ? kEntriesPerStep : length - first;
  const int64_t index =
      whole ? piece * kEntriesPerStep + (k - first) : (k - first) * kPiecesPerSlice + piece;
  return {step + index * value_size,
          step + int64_t{count} * kPiecesPerSlice * value_size + index * gap_size};
}

constexpr int64_t BytesOfSlice(int length, int value_size, int gap_size) {
  return int64_t{length} * kPiecesPerSlice * (value_size + gap_size);
}

}  // namespace sparsewire::sliced
