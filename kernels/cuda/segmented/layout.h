// Equal shares of the entries, for short and uneven rows at any width of x. Every thread has the
// same work whatever the rows are like, and a row costs one bit.
//
// The entries stay in CSR order, with a blank for each empty row. 256 of them make a tile, which a
// warp takes; a thread's share is eight in a row, with a bit for each that ends a row. A row that
// runs past the end of a tile is cut there.
//
// A column is stored as its offset from the tile's base, in as many 4-bit digits as the tile needs,
// and offset 0 marks a blank. The offsets lie in planes: the lowest byte of each, then the next,
// and last any odd digit.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/cuda/layout/laid_out.h"

namespace sparsewire::segmented {

inline constexpr int kEntriesPerShare = 8;
inline constexpr int kEntriesPerTile = 32 * kEntriesPerShare;

// Loaded as one 16-byte word.
struct alignas(16) Tile {
  uint32_t first_digit : 27;  // Each digit of a tile's offsets takes a word for each thread.
  uint32_t digits : 4;
  uint32_t continues : 1;  // Its first row began in the tile before.
  int32_t base;
  int32_t first_row;
  int32_t first_partial;  // For the row that it continues, and then for one that it leaves open.
};

struct Matrix : LaidOut {
  struct Tuning {
    // For a vector. Large blocks, and several rounds of tiles for each, find more of x in L1.
    int block_warps = 4;
    int rounds = 1;
    int pass_bytes = 128;
  };

  int32_t tile_count = 0;
  const Tile* tiles = nullptr;
  const uint8_t* row_ends = nullptr;  // A byte for each share.
  const uint32_t* digits = nullptr;
  const void* entries = nullptr;  // Each tile's are interleaved.
};

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a);

std::vector<Matrix::Tuning> Alternatives(const Matrix& a, int64_t row_bytes);

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream);

}  // namespace sparsewire::segmented
