// What Lane::TopK takes and gives. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/dtype.h"
#include "core/sizes.h"

namespace sparsewire {

// Of the indices of some Queries. They rise.
struct IndexRange {
  int32_t begin = 0;
  int32_t end = 0;
};

struct Query {
  IndexRange rows;  // That it names. Each has the weight at the same position.
  IndexRange exclude;
  IndexRange allow;
  bool allows_all = true;
  int32_t k = 1;
  int64_t first_hit = 0;  // The sum of the k before it.
  double min_score = 0;
};

template <typename T>
struct alignas(2 * sizeof(T)) Hit {
  T score;
  int32_t id;

  constexpr bool Beats(const Hit& other) const {
    return score > other.score || (score == other.score && id < other.id);
  }
};

// All in a back end's memory. Weights and scores have the dtype of the matrix's sums.
struct Queries {
  int32_t count = 0;
  int32_t named_rows = 0;  // Of them all. They come first among the indices.
  int64_t hit_room = 0;    // The sum of their k.
  const Query* each = nullptr;
  const int32_t* indices = nullptr;
  const void* weights = nullptr;

  // Each query's hits, the best first, and how many there are.
  void* hits = nullptr;
  int32_t* hit_counts = nullptr;

  constexpr bool Holds(IndexRange range, int32_t id) const {
    while (range.begin < range.end) {
      const int32_t middle = range.begin + (range.end - range.begin) / 2;
      if (indices[middle] == id) return true;
      if (indices[middle] < id) {
        range.begin = middle + 1;
      } else {
        range.end = middle;
      }
    }
    return false;
  }

  constexpr bool Admits(const Query& query, int32_t id) const {
    return !Holds(query.exclude, id) && (query.allows_all || Holds(query.allow, id));
  }
};

// Kernels add up scores in an array that starts as this signalling NaN. No arithmetic gives it, so
// it tells a column that has not been reached, and like any NaN it is no hit.
template <typename T>
struct Unreached {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  static constexpr Bits kBits = sizeof(T) == 4 ? 0x7f800001 : 0x7ff0000000000001;

  static constexpr T ScoreOf(Bits bits) { return std::bit_cast<T>(bits); }
  static constexpr Bits Add(Bits sum, T term) {
    return std::bit_cast<Bits>(ScoreOf(sum == kBits ? 0 : sum) + term);
  }
};

// The hits that a kernel may list while it looks for the best of some queries, whose k add up to
// `hit_room`.
constexpr int64_t ListRoom(int64_t queries, int64_t hit_room) {
  return 2 * hit_room + 256 * queries;
}

// The least workspace that Lane::TopK needs of its own: those lists, and a cursor for each row that
// is named. It takes a multiple if there is plenty.
constexpr int64_t TopKScratchBytes(int64_t queries, int64_t named_rows, int64_t hit_room,
                                   DType scores) {
  return ListRoom(queries, hit_room) * 2 * SizeOf(scores) +
         (queries + named_rows) * SizeOf(DType::kI32);
}

}  // namespace sparsewire
