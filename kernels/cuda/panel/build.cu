#include <algorithm>

#include "core/product_types.h"
#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/layout/pieces.h"
#include "kernels/cuda/panel/layout.h"

namespace sparsewire::panel {
namespace {

constexpr int32_t kLongestPiece = 512;

// How pieces are shared out. Each costs its entries and `piece_cost` more, and each panel takes
// the pieces that start within the next `panel_cost`, which bounds its slots.
struct Division {
  int64_t panel_count;
  int64_t piece_cost;
  int64_t panel_cost;
  int64_t window_count;

  constexpr int64_t cell_count() const { return panel_count * window_count; }
};

Division Divide(const ResidentCsr& a, int64_t piece_count, int64_t slot_limit, int64_t at_once) {
  // With a third of the slots spare, a piece costs at most twice the entries of an average one.
  const int64_t panel_count = RoundUp(DivideUp(piece_count * 3 / 2 + 1, slot_limit), at_once);
  const int64_t piece_cost = 1 + a.entries / (panel_count * slot_limit - piece_count);
  const int64_t panel_cost = DivideUp(a.entries + piece_cost * piece_count, panel_count);
  return {panel_count, piece_cost, std::max<int64_t>(panel_cost, 1),
          (a.columns >> kWindowBits) + 1};
}

// The entries in order of their cells, which are the windows of each panel, and of their columns.
struct SortedEntries {
  Builder::Sorted by_key;  // A key is the cell and the column within the window.
  const uint16_t* slots;   // In CSR order.
};

// Also writes where each panel's pieces start, and the most that any has.
SortedEntries Sort(Builder& builder, const ResidentCsr& a, std::span<const Piece> pieces,
                   Division division, std::span<Panel> panels, int32_t* most_slots) {
  const Pattern pattern(a);
  const auto costs = builder.Scratch<int64_t>(pieces.size() + 1);
  builder.ForEach(costs.size(), [=] __device__(int64_t index) {
    costs[index] = index < pieces.size() ? pieces[index].length + division.piece_cost : 0;
  });
  builder.ExclusiveSum(costs);
  builder.ForEach(panels.size(), [=] __device__(int64_t panel) {
    const auto start = [&](int64_t of) {
      return PartitionPoint(pieces.size(),
                            [&](int64_t i) { return costs[i] < of * division.panel_cost; });
    };
    panels[panel].first_piece = start(panel);
    atomicMax(most_slots, static_cast<int32_t>(start(panel + 1) - start(panel)));
  });

  const auto keys = builder.Scratch<uint32_t>(a.entries);
  const auto slots = builder.Scratch<uint16_t>(a.entries);
  builder.ForEachWarp(pieces.size(), [=] __device__(int64_t index, int lane) {
    const Piece piece = pieces[index];
    const int64_t panel = costs[index] / division.panel_cost;
    for (int k = lane; k < piece.length; k += kWarpSize) {
      const int32_t entry = piece.Entry(k);
      keys[entry] = (panel * division.window_count << kWindowBits) + pattern.columns[entry];
      slots[entry] = index - panels[panel].first_piece;
    }
  });
  return {builder.Sort(keys, (division.cell_count() << kWindowBits) - 1), slots.data()};
}

// Where each cell starts, and one more.
struct Cells {
  std::span<int64_t> first_entries;
  std::span<int64_t> first_groups;
  int64_t group_count;
};

Cells FindCells(Builder& builder, std::span<const uint32_t> keys, int64_t count) {
  const auto first_entries = builder.Scratch<int64_t>(count + 1);
  const auto groups = builder.Scratch<int64_t>(count + 1);
  builder.ForEach(count + 1, [=] __device__(int64_t cell) {
    const auto start = [&](int64_t of) {
      return PartitionPoint(keys.size(), [&](int64_t i) { return keys[i] >> kWindowBits < of; });
    };
    first_entries[cell] = start(cell);
    groups[cell] = DivideUp(start(cell + 1) - start(cell), kEntriesPerGroup);
  });
  return {first_entries, groups, builder.ExclusiveSum(groups)};
}

template <typename Word>
void Fill(Builder& builder, const Word* values, SortedEntries sorted, Cells cells,
          int64_t window_count, Matrix& a) {
  const auto windows = builder.Keep<uint16_t>(cells.group_count);
  const auto places = builder.Keep<Place>(cells.group_count * kEntriesPerGroup);
  const auto words = builder.Keep<Word>(cells.group_count * kEntriesPerGroup);
  builder.ForEachWarp(cells.group_count, [=] __device__(int64_t group, int lane) {
    const int64_t cell = PartitionPoint(cells.first_groups.size() - 1, [&](int64_t i) {
      return cells.first_groups[i + 1] <= group;
    });
    if (lane == 0) windows[group] = cell % window_count;
    const int64_t first =
        cells.first_entries[cell] + (group - cells.first_groups[cell]) * kEntriesPerGroup;
    for (int k = 0; k < kEntriesPerThread; ++k) {
      const int64_t index = first + k * kWarpSize + lane;
      Place place = {Place::kPadding, 0};
      Word word = {};
      if (index < cells.first_entries[cell + 1]) {
        const uint32_t entry = sorted.by_key.positions[index];
        place = {sorted.slots[entry], static_cast<uint16_t>(sorted.by_key.keys[index])};
        word = values[entry];
      }
      const int64_t start = group * kEntriesPerGroup;
      places[start + InterleavedIndex(lane, k, kEntriesPerThread, sizeof(Place))] = place;
      words[start + InterleavedIndex(lane, k, kEntriesPerThread, sizeof(Word))] = word;
    }
  });
  a.windows = windows.data();
  a.places = places.data();
  a.entries = words.data();
}

}  // namespace

std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a) {
  // Sorting the entries takes about this much for each, beside the plan.
  constexpr int64_t kScratchBytes = 26;
  if (IsMostlyEmptyRows(a) || !builder.HasRoomFor(kScratchBytes * a.entries)) return std::nullopt;
  // A quarter of the SM's memory is left to cache x.
  const int64_t slot_limit =
      builder.shared_bytes_per_multiprocessor() * 3 / 4 / SizeOf(SumDType(a.dtype));
  const Pieces pieces = CutIntoPieces(builder, a, kLongestPiece, Cutting::kDealt);
  if (!builder.ok()) return std::nullopt;
  const Division division = Divide(a, pieces.list.size(), slot_limit, builder.multiprocessors());
  if (division.cell_count() > 1 << (32 - kWindowBits)) return std::nullopt;

  const auto panels = builder.Keep<Panel>(division.panel_count + 1);
  int32_t* most_slots = builder.Filled(builder.Scratch<int32_t>(1), 0).data();
  const SortedEntries sorted = Sort(builder, a, pieces.list, division, panels, most_slots);
  const Cells cells = FindCells(builder, sorted.by_key.keys, division.cell_count());
  if (!IsTiny(a) && cells.group_count * kEntriesPerGroup > 2 * a.entries) return std::nullopt;
  builder.ForEach(panels.size(), [=] __device__(int64_t panel) {
    panels[panel].first_group = cells.first_groups[panel * division.window_count];
  });

  const CodedValues values = CodeValues(builder, a);
  Matrix matrix = {{values.coding, pieces.cuts}};
  matrix.panel_count = static_cast<int32_t>(division.panel_count);
  matrix.most_slots = builder.Read(most_slots);
  matrix.panels = panels.data();
  matrix.targets = KeepTargets(builder, pieces.list, nullptr);
  VisitWord(values.coding.size(), [&]<typename Word>(Word) {
    Fill(builder, static_cast<const Word*>(values.entries), sorted, cells, division.window_count,
         matrix);
  });
  return matrix;
}

}  // namespace sparsewire::panel
