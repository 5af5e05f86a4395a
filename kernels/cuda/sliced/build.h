// The passes that turn CSR into the sliced layout, in the order that they run.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/cuda/sliced/layout.h"
#include "kernels/resident_csr.h"

namespace sparsewire::sliced {

// A run of one row's entries. A long row is some full pieces and a last one; any other row is just
// a last piece.
struct Piece {
  int32_t first_entry;
  int32_t length;
  Target target;
};

// Two counts in one number, so that one scan sums both.
struct CutCounts {
  int32_t full_pieces;
  int32_t cut_rows;

  static constexpr CutCounts Unpack(int64_t packed) {
    return {static_cast<int32_t>(packed), static_cast<int32_t>(packed >> 32)};
  }
  constexpr int64_t Pack() const { return int64_t{cut_rows} << 32 | full_pieces; }
  constexpr int32_t partials() const { return full_pieces + cut_rows; }
};

// The pieces as the slices take them.
struct PieceOrder {
  const Piece* pieces;
  const uint32_t* positions;  // Null to take them as they stand.
  int64_t count;
};

// Writes packed CutCounts for each row, and a zero after them.
cudaError_t LaunchCountCuts(const ResidentCsr& a, int longest_piece, int64_t* counts,
                            cudaStream_t stream);

// Given the scanned counts, lists the full pieces and then the last ones, with keys to sort them
// by.
cudaError_t LaunchCutRows(const ResidentCsr& a, int longest_piece, const int64_t* counts,
                          Piece* pieces, uint32_t* keys, CutRow* cut_rows, cudaStream_t stream);

// Writes all of each slice but its start; and the bytes of each, with a zero after them.
cudaError_t LaunchMeasureSlices(const ResidentCsr& a, PieceOrder order, Slice* slices,
                                int64_t* bytes, cudaStream_t stream);

// Given the scanned bytes, writes the starts, the entries and, unless that is null, the targets.
cudaError_t LaunchFillSlices(const ResidentCsr& a, PieceOrder order, const int64_t* starts,
                             Slice* slices, std::byte* entries, Target* targets,
                             cudaStream_t stream);

}  // namespace sparsewire::sliced
