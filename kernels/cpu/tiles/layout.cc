#include "kernels/cpu/tiles/layout.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <numeric>

#include "core/parallel.h"
#include "kernels/cpu/keep.h"

namespace sparsewire::cpu::tiles {
namespace {

// Taller panels use each block of x more often, but their sums must stay in the L2 cache, and
// threads finish together only if each has several.
constexpr int64_t kMostPanelRows = 1 << 13;
constexpr int64_t kPanelsPerThread = 8;

// Blocks are made as narrow as they can be while a row has this many entries in a tile, on average.
// Shorter pieces cost more than narrower blocks save.
constexpr int64_t kWantedPieceLength = 8;

// 512 rows of a skinny x fill half of an L1 cache, so narrower blocks would gain nothing.
constexpr int kLeastBlockBits = 9;
constexpr int kMostBlockBits = 16;

// Longer pieces would save little, and a long row could not fill a slice by itself.
constexpr int32_t kLongestPiece = 64;

struct Piece {
  int32_t block;
  int32_t first_entry;
  uint16_t row;
  uint16_t length;
};

class PanelWriter {
 public:
  PanelWriter(const ResidentCsr& a, const Portion& portion, const Panel& panel)
      : a_(a),
        offsets_(a.offsets.As<const int32_t>().data()),
        columns_(a.column_indices.As<const int32_t>().data()),
        portion_(portion),
        next_column_(panel.columns.As<uint16_t>().data()),
        next_value_(panel.values.data()) {}

  void Write() {
    const int bits = BlockBits();
    const std::vector<Piece> pieces = CutIntoPieces(bits);
    for (auto piece = pieces.begin(); piece != pieces.end();) {
      const int32_t block = piece->block;
      for (; piece != pieces.end() && piece->block == block; ++piece) {
        by_length_[piece->length].push_back(*piece);
      }
      WriteTile(block << bits);
    }
  }

  std::vector<Run> runs;
  std::vector<uint16_t> rows;

 private:
  int BlockBits() const {
    // Two neighbours in a row are parted by blocks narrower than the bits in which they differ.
    std::array<int64_t, 33> differences = {};
    int64_t filled_rows = 0;
    for (int32_t row = 0; row < portion_.rows; ++row) {
      const int64_t start = portion_.StartOf(offsets_, row);
      const int64_t end = portion_.StartOf(offsets_, row + 1);
      filled_rows += start < end;
      for (int64_t entry = start + 1; entry < end; ++entry) {
        ++differences[std::bit_width<uint32_t>(columns_[entry] ^ columns_[entry - 1])];
      }
    }
    const int64_t most_pieces = (portion_.end_entry - portion_.first_entry) / kWantedPieceLength;
    const auto pieces_at = [&](int bits) {
      return std::accumulate(differences.begin() + bits + 1, differences.end(), filled_rows);
    };
    int bits = kLeastBlockBits;
    while (bits < kMostBlockBits && pieces_at(bits) > most_pieces) ++bits;
    return bits;
  }

  // Ordered by block, and then by row.
  std::vector<Piece> CutIntoPieces(int bits) const {
    std::vector<Piece> pieces;
    for (int32_t row = 0; row < portion_.rows; ++row) {
      const int32_t end = portion_.StartOf(offsets_, row + 1);
      for (int32_t entry = portion_.StartOf(offsets_, row); entry < end;) {
        Piece piece = {columns_[entry] >> bits, entry, static_cast<uint16_t>(row), 0};
        for (;
             entry < end && piece.length < kLongestPiece && columns_[entry] >> bits == piece.block;
             ++entry) {
          ++piece.length;
        }
        pieces.push_back(piece);
      }
    }
    std::ranges::stable_sort(pieces, {}, &Piece::block);
    return pieces;
  }

  // Empties by_length_.
  void WriteTile(int32_t first_column) {
    for (int32_t length = kLongestPiece; length > 0; --length) {
      std::vector<Piece>& pieces = by_length_[length];
      // Those that do not fill a slice lose their last entry, and try again with shorter ones.
      for (; length > 1 && pieces.size() % kPiecesPerSlice != 0; pieces.pop_back()) {
        const Piece& spare = pieces.back();
        by_length_[length - 1].push_back(spare);
        by_length_[1].push_back({.first_entry = spare.first_entry + length - 1, .row = spare.row});
      }
      if (pieces.empty()) continue;
      runs.push_back({first_column, length, static_cast<int32_t>(pieces.size())});
      VisitValueType(a_.dtype, [&]<typename A>(A) { WriteRun<A>(runs.back(), pieces); });
      pieces.clear();
    }
  }

  template <typename A>
  void WriteRun(const Run& run, std::span<const Piece> pieces) {
    const A* values = a_.values.As<const A>().data();
    for (const Piece& piece : pieces) rows.push_back(piece.row);
    for (size_t first = 0; first < pieces.size(); first += kPiecesPerSlice) {
      const auto slice =
          pieces.subspan(first, std::min<size_t>(kPiecesPerSlice, pieces.size() - first));
      for (int32_t step = 0; step < run.length; ++step) {
        for (const Piece& piece : slice) {
          *next_column_++ = columns_[piece.first_entry + step] - run.first_column;
          std::memcpy(next_value_, &values[piece.first_entry + step], sizeof(A));
          next_value_ += sizeof(A);
        }
      }
    }
  }

  const ResidentCsr& a_;
  const int32_t* const offsets_;
  const int32_t* const columns_;
  const Portion portion_;
  uint16_t* next_column_;
  std::byte* next_value_;
  std::array<std::vector<Piece>, kLongestPiece + 1> by_length_;
};

}  // namespace

std::vector<Portion> DivideIntoPanels(const ResidentCsr& a) {
  const int64_t even_share = a.entries / (kPanelsPerThread * ThreadCount());
  return DivideByEntries(a, kMostPanelRows, std::clamp<int64_t>(even_share, 1 << 12, 1 << 20));
}

std::vector<Panel> LayOut(Lane& lane, const ResidentCsr& a, std::span<const Portion> portions) {
  constexpr int64_t kColumnBytes = sizeof(uint16_t);
  const Buffer columns = lane.Allocate(a.entries * kColumnBytes, Lifetime::kResident);
  const Buffer values = lane.Allocate(a.values.size(), Lifetime::kResident);
  if (!lane.ok()) return {};
  std::vector<Panel> panels(portions.size());
  std::mutex lane_mutex;
  ParallelFor(std::ssize(portions), 1, [&](int64_t i, int64_t /*end*/) {
    const int64_t first = portions[i].first_entry;
    const int64_t entries = portions[i].end_entry - first;
    panels[i].columns = columns.Slice(first * kColumnBytes, entries * kColumnBytes);
    panels[i].values = values.Slice(first * SizeOf(a.dtype), entries * SizeOf(a.dtype));
    PanelWriter writer(a, portions[i], panels[i]);
    writer.Write();
    const std::lock_guard lock(lane_mutex);
    panels[i].runs = Keep(lane, writer.runs);
    panels[i].rows = Keep(lane, writer.rows);
  });
  return panels;
}

}  // namespace sparsewire::cpu::tiles
