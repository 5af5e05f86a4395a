// Rows cut into pieces of bounded length, so that no thread is left with much more than another.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/cuda/layout/builder.h"
#include "kernels/cuda/layout/cuts.h"

namespace sparsewire {

struct Piece {
  int32_t first_entry;
  int32_t stride;
  int32_t length;
  Target target;

  constexpr int32_t Entry(int32_t k) const { return first_entry + k * stride; }
};

enum class Cutting : uint8_t {
  kRuns,   // A piece is a run of entries, and all but a row's last are full.
  kDealt,  // A row's entries are dealt out in turn, so each piece spans all its columns.
};

struct Pieces {
  std::span<const Piece> list;  // In scratch memory, row by row. Even an empty row has one.
  Cuts cuts;
};

Pieces CutIntoPieces(Builder& builder, const ResidentCsr& a, int32_t longest, Cutting cutting);

// The targets of `pieces.size()` pieces in kept memory: of those at `positions`, unless that is
// null.
const Target* KeepTargets(Builder& builder, std::span<const Piece> pieces,
                          const uint32_t* positions);

}  // namespace sparsewire
