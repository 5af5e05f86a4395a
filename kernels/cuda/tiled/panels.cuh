// The panels of the tiled layout, and the columns that each uses.
#pragma once

#include <optional>
#include <span>

#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pieces.h"

namespace sparsewire::tiled {

struct Panels {
  std::span<const Piece> pieces;
  const uint32_t* positions;  // Of each thread's piece. Within a panel, the longest come first.
  int32_t warps;

  constexpr int32_t threads() const { return warps * kWarpSize; }
  constexpr int64_t count() const { return DivideUp(pieces.size(), threads()); }

  // The last panel is made up with empty pieces.
  __device__ Piece Of(int64_t thread) const {
    return thread < pieces.size() ? pieces[positions[thread]] : Piece{};
  }
};

struct UsedColumns {
  std::span<const int64_t> first_tiles;  // These two are kept memory.
  std::span<const int32_t> columns;
  const int32_t* ranks;  // Of each entry's column among those of its panel.
};

// Nothing if they are more than `most`.
std::optional<UsedColumns> ListUsedColumns(Builder& builder, const ResidentCsr& a, Panels panels,
                                           int64_t most);

}  // namespace sparsewire::tiled
