// Sliced ELL with gaps, for rows of regular length at any width of x. It is the deterministic
// kernel: one thread adds a piece's entries in order, for each column of x.
//
// Rows are cut into pieces of bounded length, and 32 pieces of like length make a slice. A slice is
// stored step by step: the next four values of each piece, then their four columns, so that a
// warp's loads are wide and contiguous. The last one to three entries of a slice are stored singly.
//
// A column is stored as its gap from the one before, in 8, 16 or 32 bits as the whole slice allows.
// The largest gap is a skip: it moves on, but is no entry and adds nothing. A few skips spare a
// slice wider gaps for all its entries, and skips also pad the shorter pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/layout/laid_out.h"

namespace sparsewire::sliced {

// One piece for each thread of a warp.
inline constexpr int kPiecesPerSlice = 32;

// Four entries a step make each f32 value load 16 bytes wide, the widest that a thread can issue.
inline constexpr int kEntriesPerStep = 4;

// Loaded as one 16-byte word.
struct alignas(16) Slice {
  int64_t start;     // In bytes.
  int32_t base;      // The column that each piece's first gap counts from.
  int16_t length;    // Of its longest piece, with the skips.
  int16_t gap_size;  // 1, 2 or 4 bytes.
};

struct Matrix : LaidOut {
  struct Tuning {
    // A block holds its registers until its slowest warp ends, so small blocks keep an SM fuller.
    // Large ones, and several rounds of pieces for each, find more of x in L1.
    int block_threads = 128;
    int rounds = 1;
    bool deep = false;  // A thread reads one pack for eight entries at a time, not two for four.
    // A wider pass reads the matrix less often, but fits fewer rows of x in the caches.
    int pass_bytes = 128;
  };

  int64_t piece_count = 0;
  const Slice* slices = nullptr;
  const std::byte* entries = nullptr;
  const Target* targets = nullptr;  // Null if piece i is the whole of row i.
};

// Calls `visit` with a gap of `gap_size` bytes.
template <typename Visitor>
constexpr void VisitGap(int gap_size, Visitor visit) {
  if (gap_size == 1) return visit(uint8_t{});
  return gap_size == 2 ? visit(uint16_t{}) : visit(uint32_t{});
}

constexpr uint32_t SkipOf(int gap_size) { return UINT32_MAX >> (32 - 8 * gap_size); }

// Byte offsets within a slice.
struct Position {
  int32_t value;
  int32_t gap;
};

constexpr int32_t BytesOfSlice(int length, int value_size, int gap_size) {
  return length * kPiecesPerSlice * (value_size + gap_size);
}

// Where entry `k` of piece `piece` lies in a slice whose longest piece has `length` entries.
constexpr Position PositionOf(int piece, int k, int length, int value_size, int gap_size) {
  const int first = k - k % kEntriesPerStep;
  const int count = length - first < kEntriesPerStep ? length - first : kEntriesPerStep;
  const auto offset = [&](int size) {
    return size * (count == kEntriesPerStep ? InterleavedIndex(piece, k - first, count, size)
                                            : (k - first) * kPiecesPerSlice + piece);
  };
  const int32_t step = BytesOfSlice(first, value_size, gap_size);
  return {step + offset(value_size), step + BytesOfSlice(count, value_size, 0) + offset(gap_size)};
}

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a);

std::vector<Matrix::Tuning> Alternatives(const Matrix& a, int64_t row_bytes);

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream);

}  // namespace sparsewire::sliced
