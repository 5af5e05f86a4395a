#include "kernels/cuda/two_four/tilings.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace sparsewire::two_four {
namespace {

// The most blocks that every Hopper GPU allows a cluster.
constexpr int kLargestCluster = 8;

bool Exists(const Job& job, Tiling tiling) {
  if (job.pairs_bands && tiling.bands == 1) return false;
  const bool narrow = job.width <= 16 && !job.pairs_bands;
  if (job.family == Family::kMma) {
    return tiling.peers == 1 && tiling.bands == (narrow ? 1 : 2) &&
           tiling.columns == (narrow ? 16 : 64);
  }
  if (narrow) return tiling.bands == 1 && tiling.columns == 16 && tiling.peers == 1;
  // Larger clusters of blocks that each fill an SM leave some SMs out, and then take two waves.
  const bool small = tiling.bands * tiling.columns <= 64;
  return tiling.columns == (job.width <= 64 ? 64 : 128) &&
         tiling.peers * tiling.splits <= (small ? kLargestCluster : 2);
}

// Splits are for a product whose tiles would leave SMs idle.
bool IsSensible(const Job& job, Tiling tiling) {
  const int64_t blocks = tiling.Tiles(job.a, job.width) * tiling.splits;
  return tiling.splits == 1 || (tiling.splits <= job.a.chunks && blocks <= 2 * job.multiprocessors);
}

int64_t Waves(const Job& job, Tiling tiling) {
  const int64_t blocks = RoundUp(tiling.RowTiles(job.a), tiling.peers) *
                         DivideUp(job.width, tiling.columns) * tiling.splits;
  return DivideUp(blocks, job.multiprocessors);
}

// Roughly, in cycles of an H100. Shared memory is the limit: a block writes each chunk to it once,
// reads A once, and reads x for each strip, at 128 bytes a cycle. The other terms are fitted.
double Cost(const Job& job, Tiling tiling, bool wants_peers) {
  const int strips = kBandStrips * tiling.bands;
  const double a_cycles = strips * ChunkBytes(static_cast<int>(SizeOf(job.a.dtype))) / 128.0;
  const double chunk = 70 + 2 * a_cycles + (strips + 1) * tiling.columns;
  const double storing = 4.0 * strips * tiling.columns;
  const double ending = tiling.splits > 1 ? 3000 + 4 * storing : storing;
  const auto waves = static_cast<double>(Waves(job, tiling));
  return waves * (chunk * job.a.chunks / tiling.splits + ending) *
         (wants_peers == (tiling.peers > 1) ? 1 : 1.01);
}

// Peers spare L2 and power, which tells only wave after wave.
double Cost(const Job& job, Tiling tiling) { return Cost(job, tiling, Waves(job, tiling) > 1); }

void ForEachTiling(const Job& job, auto visit) {
  for (const int bands : {1, 2}) {
    for (const int columns : {16, 64, 128}) {
      for (const int splits : {1, 2, 4, 8}) {
        for (const int peers : {1, 2}) {
          const Tiling tiling = {bands, columns, splits, peers};
          if (Exists(job, tiling) && IsSensible(job, tiling)) visit(tiling);
        }
      }
    }
  }
}

}  // namespace

std::vector<Tiling> RankTilings(const Job& job) {
  std::vector<Tiling> tilings;
  ForEachTiling(job, [&](Tiling tiling) { tilings.push_back(tiling); });
  std::ranges::stable_sort(tilings, {}, [&](Tiling tiling) { return Cost(job, tiling); });
  return tilings;
}

Tiling BestTiling(const Job& job) {
  Tiling best = {};
  double least = INFINITY;
  ForEachTiling(job, [&](Tiling tiling) {
    if (const double cost = Cost(job, tiling); cost < least) {
      best = tiling;
      least = cost;
    }
  });
  return best;
}

Tiling BestWindowTiling(const Job& job, int split_hint) {
  // Peers pay for keeping in step only on a long way.
  constexpr int kChunksForPeers = 16;
  return std::ranges::min(kWindowTilings, {}, [&](Tiling tiling) {
    const bool ignores_hint = split_hint > 0 && (split_hint > 1) != (tiling.splits > 1);
    const bool wastes_peer = tiling.peers > tiling.RowTiles(job.a);
    return std::tuple(!IsSensible(job, tiling) || wastes_peer, ignores_hint,
                      Cost(job, tiling, job.a.chunks >= kChunksForPeers));
  });
}

}  // namespace sparsewire::two_four
