// Tiles of x in shared memory, for an x of several columns when neighbouring rows have many columns
// in common. Each row of x then comes from L2 once for a panel of rows, not once for each entry.
//
// A block takes a panel, with a thread for each piece of a row. The panel lists the columns that it
// uses, and a tile is the rows of x for as many of those as the block has threads. Three tiles make
// a ring: in each phase the block finishes with one, may read ahead in the next, and fetches the
// third. Reading ahead lets the threads of a warp stay busy though their entries are spread
// unevenly.
//
// So a warp's work is laid down in advance, as steps of four entries for each thread: a value, and
// the row of the ring to multiply it by.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/layout/laid_out.h"

namespace sparsewire::tiled {

inline constexpr int kEntriesPerStep = 4;
inline constexpr int kTilesPerRing = 3;

// A row of the ring spans all the banks of shared memory.
inline constexpr int kRingRowBytes = kBankRowBytes;

// As many as leave a thread the registers for a row of sums and a row of x.
inline constexpr int kMostWarps = 16;

using RingRow = uint16_t;
inline constexpr RingRow kPadding = UINT16_MAX;

// The kernel asks for a step this far ahead, even past the last, to cover the latency of memory.
inline constexpr int kStepsAhead = 6;

struct Matrix : LaidOut {
  struct Tuning {
    int pass_bytes = kRingRowBytes;
  };

  int64_t piece_count = 0;
  int32_t panel_count = 0;
  int32_t warps = 0;                     // Of each block.
  const Target* targets = nullptr;       // Of each thread.
  const int64_t* first_tiles = nullptr;  // Of each panel, and one more.
  const int32_t* columns = nullptr;      // Of each row of each tile, or -1.
  const uint8_t* step_counts = nullptr;  // Of each warp in each phase.
  const int64_t* first_steps = nullptr;  // Of each warp.
  const RingRow* ring_rows = nullptr;    // Each step's are interleaved, and so are its values.
  const void* entries = nullptr;
};

// Declines a matrix whose panels would use the rows of x that they fetch too seldom.
std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a, int blocks_per_multiprocessor);

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream);

}  // namespace sparsewire::tiled
