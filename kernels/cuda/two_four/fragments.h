// Which thread holds what, for the sparse tensor-core instructions. mma.sp and wgmma.sp agree on
// it, so one layout serves both. A warp has 16 rows, and each quad of its threads has two of them.
//
// The hardware calls a quad's rows g and g + 8. We give it rows 2g and 2g + 1, so that the two
// rows of an interleaved gate meet in one thread.
#pragma once

#include <cstdint>

namespace sparsewire::two_four {

// A strip of rows is what a warpgroup of four warps multiplies at once.
inline constexpr int kWarpRows = 16;
inline constexpr int kStripWarps = 4;
inline constexpr int kStripRows = kStripWarps * kWarpRows;

// A step is one instruction. A chunk of a strip is two steps, which take 128 bytes of a column of
// x.
inline constexpr int kStepsPerChunk = 2;
inline constexpr int kStepDepthBytes = 64;
inline constexpr int kChunkDepthBytes = kStepsPerChunk * kStepDepthBytes;

// A chunk is its values, 16 bytes for each thread and step, and then its codes.
inline constexpr int kChunkValueBytes = kStripRows * kChunkDepthBytes / 2;

// For each thread. With 16-bit values, half of a quad supplies the codes of each step.
constexpr int CodeWords(int value_size) { return value_size == 2 ? 1 : kStepsPerChunk; }

constexpr int ChunkBytes(int value_size) {
  return kChunkValueBytes + kStripWarps * 32 * 4 * CodeWords(value_size);
}

constexpr int ValuesOfThread(int warp, int step, int lane) {
  return ((warp * kStepsPerChunk + step) * 32 + lane) * 16;
}

constexpr int CodesOfThread(int warp, int lane, int value_size) {
  return kChunkValueBytes + (warp * 32 + lane) * 4 * CodeWords(value_size);
}

// Where a chunk has byte `byte` of the values that row `row` keeps.
constexpr int ValueOffset(int row, int byte) {
  const int lane = row % kWarpRows / 2 * 4 + byte % 16 / 4;
  const int word = byte % 32 / 16 * 2 + row % 2;
  return ValuesOfThread(row / kWarpRows, byte / 32, lane) + word * 4 + byte % 4;
}

// Where it has the 16 bits of codes for that row's columns from 16 `span` on.
constexpr int CodeOffset(int row, int span, int value_size) {
  const int quad = row % kWarpRows / 2 * 4;
  if (value_size == 2) return CodesOfThread(row / kWarpRows, quad + span, 2) + row % 2 * 2;
  const int lane = quad + span % 4 / 2 * 2 + row % 2;
  return CodesOfThread(row / kWarpRows, lane, 1) + span / 4 * 4 + span % 2 * 2;
}

// A thread has four sums for each block of 8 columns: two neighbours in each of its rows. So it
// needs two entries of a vector by row, and two in each block of a vector by column.
inline constexpr int kBlockColumns = 8;
inline constexpr int kSumsPerBlock = 4;

constexpr int RowOfSum(int lane, int sum) { return lane / 4 * 2 + sum % kSumsPerBlock / 2; }

constexpr int ColumnOfSum(int lane, int sum) {
  return sum / kSumsPerBlock * kBlockColumns + lane % 4 * 2 + sum % 2;
}

// Two 16-bit results make a word, and a quad trades the words of four blocks so that each thread
// has one whole block to store. That takes two rounds, at distances 1 and 2. In each, a thread
// trades this word, for each `turn` of two, with the thread at that distance.
constexpr int TradedWord(int lane, int distance, int turn) {
  return turn * (3 - distance) + ((lane & distance) != 0 ? 0 : distance);
}

constexpr int ColumnAfterTrade(int lane, int word) { return lane % 4 * kBlockColumns + word * 2; }

// Where the copy engines keep a byte of a box whose lines have 128 bytes. The 16-byte pieces of
// each line are permuted, so that the words which a warp stores at once fall in different banks.
constexpr int SwizzledOffset(int line, int byte) { return line * 128 + (byte ^ line % 8 * 16); }

}  // namespace sparsewire::two_four
