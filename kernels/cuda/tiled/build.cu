#include <algorithm>

#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/tiled/layout.h"
#include "kernels/cuda/tiled/panels.cuh"

namespace sparsewire::tiled {
namespace {

constexpr int kEntriesPerWarpStep = kEntriesPerStep * kWarpSize;

// The blocks that the GPU runs at once.
struct Room {
  int64_t blocks;
  int32_t most_warps;
};

Room RoomFor(Builder& builder, int blocks_per_multiprocessor) {
  // CUDA takes a kibibyte of shared memory for each block.
  const int bytes = builder.shared_bytes_per_multiprocessor() / blocks_per_multiprocessor - kKiB;
  const int warps = bytes / (kTilesPerRing * kRingRowBytes * kWarpSize);
  return {builder.multiprocessors() * blocks_per_multiprocessor,
          std::clamp(warps, 1, kMostWarps / blocks_per_multiprocessor)};
}

// Short enough that the pieces fill most of the GPU, and that none holds up its block for long.
int32_t LongestPiece(const ResidentCsr& a, Room room) {
  const int64_t to_fill = a.entries / (room.blocks * room.most_warps * kWarpSize * 2 / 3);
  const int64_t usual = a.entries / std::max<int64_t>(a.rows, 1);
  return std::max<int64_t>(std::min(to_fill, usual * 3 / 2), 32);
}

Panels MakePanels(Builder& builder, std::span<const Piece> pieces, int32_t longest, Room room) {
  // Blocks are made smaller if that leaves fewer SMs idle in the last wave.
  const int64_t warp_count = std::max<int64_t>(DivideUp(pieces.size(), kWarpSize), 1);
  const int64_t waves = DivideUp(warp_count, room.blocks * room.most_warps);
  Panels panels = {pieces, nullptr,
                   static_cast<int32_t>(DivideUp(warp_count, room.blocks * waves))};
  const auto keys = builder.Scratch<uint32_t>(pieces.size());
  builder.ForEach(keys.size(), [=] __device__(int64_t index) {
    const int64_t shortfall = longest - pieces[index].length;
    keys[index] = index - index % panels.threads() + shortfall * (panels.threads() - 1) / longest;
  });
  panels.positions = builder.Sort(keys, panels.count() * panels.threads()).positions.data();
  return panels;
}

// A warp's way through its panel's phases.
class Schedule {
 public:
  __device__ Schedule(const Panels& panels, const UsedColumns& used, int64_t warp, int lane)
      : piece_(panels.Of(warp * kWarpSize + lane)),
        ranks_(used.ranks),
        tile_rows_(panels.threads()) {}

  // Enough steps for every thread to finish with tile `phase`.
  __device__ int StepsIn(int phase) const {
    int due = 0;
    while (IsBefore(taken_ + due, phase + 1)) ++due;
    return DivideUp(WarpMax(due), kEntriesPerStep);
  }

  // This thread's next entry, or -1 if the ring does not hold its row of x.
  __device__ int32_t Take(int phase) {
    return IsBefore(taken_, phase + kTilesPerRing - 1) ? piece_.Entry(taken_++) : -1;
  }

 private:
  __device__ bool IsBefore(int32_t k, int64_t tile) const {
    return k < piece_.length && ranks_[piece_.Entry(k)] < tile * tile_rows_;
  }

  const Piece piece_;
  const int32_t* ranks_;
  const int32_t tile_rows_;
  int32_t taken_ = 0;
};

struct Steps {
  std::span<uint8_t> counts;
  std::span<int64_t> firsts;
  int64_t total;
};

Steps CountSteps(Builder& builder, Panels panels, UsedColumns used) {
  const int64_t warp_count = panels.count() * panels.warps;
  const auto counts = builder.Keep<uint8_t>(used.columns.size() / kWarpSize);
  const auto firsts = builder.Filled(builder.Keep<int64_t>(warp_count + 1), 0);
  builder.ForEachWarp(warp_count, [=] __device__(int64_t warp, int lane) {
    const int64_t* tiles = &used.first_tiles[warp / panels.warps];
    Schedule schedule(panels, used, warp, lane);
    for (int phase = 0; phase < tiles[1] - tiles[0]; ++phase) {
      const int steps = schedule.StepsIn(phase);
      for (int k = 0; k < steps * kEntriesPerStep; ++k) schedule.Take(phase);
      if (lane != 0) continue;
      counts[(tiles[0] + phase) * panels.warps + warp % panels.warps] = steps;
      firsts[warp] += steps;
    }
  });
  return {counts, firsts, builder.ExclusiveSum(firsts)};
}

template <typename Word>
void Fill(Builder& builder, const Word* values, Panels panels, UsedColumns used, Steps steps,
          Matrix& a) {
  const int64_t size = (steps.total + kStepsAhead) * kEntriesPerWarpStep;
  const auto ring_rows = builder.Filled(builder.Keep<RingRow>(size), 0xff);
  const auto words = builder.Filled(builder.Keep<Word>(size), 0);
  builder.ForEachWarp(panels.count() * panels.warps, [=] __device__(int64_t warp, int lane) {
    const int64_t* tiles = &used.first_tiles[warp / panels.warps];
    Schedule schedule(panels, used, warp, lane);
    int64_t start = steps.firsts[warp] * kEntriesPerWarpStep;
    for (int phase = 0; phase < tiles[1] - tiles[0]; ++phase) {
      for (int left = schedule.StepsIn(phase); left > 0; --left, start += kEntriesPerWarpStep) {
        for (int k = 0; k < kEntriesPerStep; ++k) {
          const int32_t entry = schedule.Take(phase);
          if (entry < 0) continue;
          ring_rows[start + InterleavedIndex(lane, k, kEntriesPerStep, sizeof(RingRow))] =
              used.ranks[entry] % (kTilesPerRing * panels.threads());
          words[start + InterleavedIndex(lane, k, kEntriesPerStep, sizeof(Word))] = values[entry];
        }
      }
    }
  });
  a.ring_rows = ring_rows.data();
  a.entries = words.data();
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a,
                             int blocks_per_multiprocessor) {
  if (IsMostlyEmptyRows(a)) return std::nullopt;
  const Room room = RoomFor(builder, blocks_per_multiprocessor);
  const int32_t longest = LongestPiece(a, room);
  const Pieces pieces = CutIntoPieces(builder, a, longest, Cutting::kDealt);
  const Panels panels = MakePanels(builder, pieces.list, longest, room);
  const std::optional<UsedColumns> used =
      ListUsedColumns(builder, a, panels, IsTiny(a) ? kMaxExtent : a.entries / 2);
  if (!used.has_value()) return std::nullopt;
  const Steps steps = CountSteps(builder, panels, *used);
  if (!IsTiny(a) && steps.total * kEntriesPerWarpStep > 2 * a.entries) return std::nullopt;

  Matrix matrix = {{{a.dtype}, pieces.cuts}};
  matrix.piece_count = std::ssize(pieces.list);
  matrix.panel_count = static_cast<int32_t>(panels.count());
  matrix.warps = panels.warps;
  matrix.targets = KeepTargets(builder, pieces.list, panels.positions);
  matrix.first_tiles = used->first_tiles.data();
  matrix.columns = used->columns.data();
  matrix.step_counts = steps.counts.data();
  matrix.first_steps = steps.firsts.data();
  VisitWord(SizeOf(a.dtype), [&]<typename Word>(Word) {
    Fill(builder, a.values.As<const Word>().data(), panels, *used, steps, matrix);
  });
  return matrix;
}

}  // namespace sparsewire::tiled
