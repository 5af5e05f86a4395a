// How to share a product out between blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {

enum class Family : uint8_t { kMma, kWgmma };

struct Job {
  Family family;
  Matrix a;
  int64_t width;
  bool pairs_bands;  // Then a tile must have two.
  int multiprocessors;
};

// Every tiling that the family has for the job, with the likely fastest first. There is always one.
std::vector<Tiling> RankTilings(const Job& job);

// The first of those, quickly enough for every launch.
Tiling BestTiling(const Job& job);

// The same for wgmma on a window. A hint decides whether to split, where that is sensible.
Tiling BestWindowTiling(const Job& job, int split_hint);

}  // namespace sparsewire::two_four
