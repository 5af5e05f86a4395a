// A matrix in tiles, for entries in scattered columns.
//
// A tile is a portion's entries in one block of columns. The block's rows of x stay in cache while
// the tile is multiplied, and a column or a row within the tile takes 16 bits. A row's entries in a
// tile are one or more pieces. Eight pieces of one length make a slice, which stores the first
// entry of each, then the second of each, and so on, so that eight sums grow side by side. Slices
// are ordered by length, which makes the branches predictable. What is left over is stored as
// single entries: nothing is padded.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/portions.h"
#include "kernels/lane.h"

namespace sparsewire::cpu::tiles {

inline constexpr int kPiecesPerSlice = 8;

// Pieces of one length in one tile. They fill whole slices, unless the length is 1.
struct Run {
  int32_t first_column;  // Of the tile.
  int32_t length;
  int32_t pieces;
};

// The tiles of one portion.
struct Panel {
  Buffer runs;
  Buffer rows;     // uint16_t for each piece, from the portion's first row.
  Buffer columns;  // uint16_t for each entry, from the tile's first column.
  Buffer values;

  int64_t bytes() const { return runs.size() + rows.size() + columns.size() + values.size(); }
};

std::vector<Portion> DivideIntoPanels(const ResidentCsr& a);

// The panels are good if the lane is still ok.
std::vector<Panel> LayOut(Lane& lane, const ResidentCsr& a, std::span<const Portion> portions);

}  // namespace sparsewire::cpu::tiles
