// Panels of rows with their entries sorted by column, for a vector when the columns are scattered.
// Row by row, each such entry fetches 32 bytes of x from L2 to use 4. Within a panel, neighbouring
// entries share the fetch, and it is the sums that are scattered, in shared memory. They are added
// with atomics, in no fixed order.
//
// A long row is dealt out to several pieces, so that threads seldom meet at one sum. A panel is a
// run of pieces, with a slot for each. Its entries come in groups of 128, each within one window of
// 65,536 columns, so an entry's slot and column take 16 bits each.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/layout/laid_out.h"

namespace sparsewire::panel {

inline constexpr int kEntriesPerThread = 4;
inline constexpr int kEntriesPerGroup = 32 * kEntriesPerThread;
inline constexpr int kWindowBits = 16;

struct alignas(4) Place {
  static constexpr uint16_t kPadding = UINT16_MAX;

  uint16_t slot;
  uint16_t column;
};

// It ends where the next one starts.
struct Panel {
  int32_t first_piece;
  int32_t first_group;
};

struct Matrix : LaidOut {
  struct Tuning {
    int pass_bytes = kWidestLoad;
  };

  int32_t panel_count = 0;
  int32_t most_slots = 0;
  const Panel* panels = nullptr;  // With one more, to end the last.
  const Target* targets = nullptr;
  const uint16_t* windows = nullptr;  // Of each group.
  const Place* places = nullptr;      // Each group's are interleaved, and so are its values.
  const void* entries = nullptr;
};

// Declines a matrix whose panels and windows are too many to sort by 32-bit keys, or mostly
// padding. Its entries would seldom be neighbours anyway.
std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a);

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream);

}  // namespace sparsewire::panel
