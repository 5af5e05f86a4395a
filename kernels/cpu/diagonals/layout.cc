#include "kernels/cpu/diagonals/layout.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>

#include "core/parallel.h"
#include "kernels/cpu/keep.h"

namespace sparsewire::cpu::diagonals {
namespace {

// A portion stays in the L2 cache while each strip of a wide x passes over it.
constexpr int64_t kWorkPerBand = 1 << 13;

// A stray takes as long as several values on a diagonal do, and more bytes.
constexpr int kLeastEntries = 4;

// A band without its values.
struct Outline {
  std::vector<int32_t> counts;
  std::vector<int32_t> columns;
  std::vector<Mask> masks;
  int64_t strays = 0;
};

// Merges the rows of the slice that starts at `offsets`, each moved left by its place in the slice.
// Stops once the outline has more than `most_strays`: a slice may be the whole matrix.
void OutlineSlice(const ResidentCsr& a, const int32_t* offsets, int64_t most_strays,
                  Outline& outline) {
  constexpr int32_t kEnd = std::numeric_limits<int32_t>::max();
  const auto columns = a.column_indices.As<const int32_t>();
  std::array<int32_t, kSliceRows> next;
  std::array<int32_t, kSliceRows> heads;
  const auto move = [&](int row, int32_t entry) {
    next[row] = entry;
    heads[row] = entry < offsets[row + 1] ? columns[entry] - row : kEnd;
  };
  for (int row = 0; row < kSliceRows; ++row) move(row, offsets[row]);
  outline.counts.push_back(0);
  for (int32_t column;
       outline.strays <= most_strays && (column = std::ranges::min(heads)) != kEnd;) {
    Mask mask = 0;
    for (int row = 0; row < kSliceRows; ++row) {
      if (heads[row] != column) continue;
      mask |= 1 << row;
      move(row, next[row] + 1);
    }
    // A diagonal reads all its rows of x, so it must not leave the matrix.
    if (std::popcount(mask) < kLeastEntries || column < 0 || column > a.columns - kSliceRows) {
      outline.strays += std::popcount(mask);
      continue;
    }
    ++outline.counts.back();
    outline.columns.push_back(column);
    outline.masks.push_back(mask);
  }
}

Outline OutlineBand(const ResidentCsr& a, const Portion& portion, int64_t most_strays) {
  const int32_t* offsets = &a.offsets.As<const int32_t>()[portion.first_row];
  const int32_t sliced_rows = portion.rows - portion.rows % kSliceRows;
  Outline outline = {.strays = portion.end_entry - offsets[sliced_rows]};
  for (int32_t row = 0; row < sliced_rows; row += kSliceRows) {
    OutlineSlice(a, offsets + row, most_strays, outline);
  }
  return outline;
}

template <typename A>
void FillBand(const ResidentCsr& a, const Portion& portion, const Band& band) {
  const int32_t* offsets = &a.offsets.As<const int32_t>()[portion.first_row];
  const auto columns = a.column_indices.As<const int32_t>();
  const auto values = a.values.As<const A>();
  const auto counts = band.counts.As<const int32_t>();
  const auto diagonals = band.columns.As<const int32_t>();
  A* const slots = band.values.As<A>().data();
  A* stray_value = std::fill_n(slots, diagonals.size() * kSliceRows, A{});
  Stray* stray = band.strays.As<Stray>().data();
  int64_t first = 0;  // The diagonals of the row's slice.
  int64_t end = 0;
  for (int32_t row = 0; row < portion.rows; ++row) {
    const int32_t place = row % kSliceRows;
    if (place == 0) {
      first = end;
      if (row / kSliceRows < std::ssize(counts)) end += counts[row / kSliceRows];
    }
    int64_t diagonal = first;
    for (int32_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      while (diagonal < end && diagonals[diagonal] + place < columns[entry]) ++diagonal;
      if (diagonal < end && diagonals[diagonal] + place == columns[entry]) {
        slots[diagonal * kSliceRows + place] = values[entry];
      } else {
        *stray++ = {row, columns[entry]};
        *stray_value++ = values[entry];
      }
    }
  }
}

// The values of all bands share one allocation, which can then have huge pages.
std::vector<Band> AllocateBands(Lane& lane, DType dtype, std::span<const Outline> outlines) {
  const auto value_bytes = [&](const Outline& outline) {
    return RoundUp(std::ssize(outline.columns) * kSliceRows + outline.strays, kSliceRows) *
           SizeOf(dtype);
  };
  int64_t total = 0;
  for (const Outline& outline : outlines) total += value_bytes(outline);
  const Buffer values = lane.Allocate(total, Lifetime::kResident);
  std::vector<Band> bands;
  int64_t offset = 0;
  for (const Outline& outline : outlines) {
    if (!lane.ok()) break;
    bands.push_back({Keep(lane, outline.counts), Keep(lane, outline.columns),
                     Keep(lane, outline.masks),
                     lane.Allocate(outline.strays * int64_t{sizeof(Stray)}, Lifetime::kResident),
                     values.Slice(offset, value_bytes(outline))});
    offset += value_bytes(outline);
  }
  return bands;
}

}  // namespace

std::vector<Portion> DivideIntoBands(const ResidentCsr& a) {
  const auto offsets = a.offsets.As<const int32_t>();
  std::vector<Portion> portions;
  for (int64_t first = 0, end = 0; end < a.rows;) {
    end = std::min(end + kSliceRows, a.rows);
    if (end < a.rows && offsets[end] - offsets[first] + end - first < kWorkPerBand) continue;
    portions.push_back({static_cast<int32_t>(first), static_cast<int32_t>(end - first),
                        offsets[first], offsets[end]});
    first = end;
  }
  return portions;
}

std::optional<std::vector<Band>> LayOut(Lane& lane, const ResidentCsr& a,
                                        std::span<const Portion> portions, int64_t most_strays) {
  std::vector<Outline> outlines(portions.size());
  std::atomic<int64_t> strays = 0;
  ParallelFor(std::ssize(portions), 1, [&](int64_t i, int64_t /*end*/) {
    if (strays > most_strays) return;
    outlines[i] = OutlineBand(a, portions[i], most_strays - strays);
    strays += outlines[i].strays;
  });
  if (strays > most_strays) return std::nullopt;

  std::vector<Band> bands = AllocateBands(lane, a.dtype, outlines);
  if (!lane.ok()) return bands;
  ParallelFor(std::ssize(portions), 1, [&](int64_t i, int64_t /*end*/) {
    VisitValueType(a.dtype, [&]<typename A>(A) { FillBand<A>(a, portions[i], bands[i]); });
  });
  return bands;
}

}  // namespace sparsewire::cpu::diagonals
