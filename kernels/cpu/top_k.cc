// A thread takes a query through the columns, a tile at a time. It adds the query's rows into the
// tile's scores one after another, and offers those that could be among the best.
#include "kernels/cpu/top_k.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/parallel.h"
#include "kernels/positions.h"

namespace sparsewire::cpu {
namespace {

constexpr int64_t kTileBytes = 32 * kKiB;  // The first-level cache.

constexpr auto kBeats = [](const auto& a, const auto& b) { return a.Beats(b); };

// The best k of what it is offered.
template <typename T>
class Best {
 public:
  Best(const Queries& queries, const Query& query) : queries_(queries), query_(query) {}

  // No lower score need be offered.
  T bar() const { return bar_; }

  void Offer(Hit<T> hit) {
    if (!(hit.score >= bar_ && hit.score >= query_.min_score && queries_.Admits(query_, hit.id)))
      return;
    hits_.push_back(hit);
    if (std::ssize(hits_) >= 2 * int64_t{query_.k}) Prune();
  }

  std::vector<Hit<T>>& Prune() {
    if (std::ssize(hits_) <= query_.k) return hits_;
    std::nth_element(hits_.begin(), hits_.begin() + query_.k - 1, hits_.end(), kBeats);
    hits_.resize(query_.k);
    bar_ = hits_.back().score;
    return hits_;
  }

 private:
  const Queries& queries_;
  const Query& query_;
  std::vector<Hit<T>> hits_;
  T bar_ = -INFINITY;
};

template <typename A, typename T = Sum<A>>
class Searcher {
 public:
  Searcher(const ResidentCsr& a, const Queries& queries)
      : positions_(Positions::Of(a)), values_(a.values.As<const A>().data()), queries_(queries) {}

  // The best among the columns from `first` to before `end`.
  std::vector<Hit<T>> Search(const Query& query, int64_t first, int64_t end) {
    rows_.clear();
    for (int32_t at = query.rows.begin; at < query.rows.end; ++at) {
      const int32_t row = queries_.indices[at];
      const int64_t next = positions_.Find(row, static_cast<int32_t>(first));
      rows_.push_back({next, next, positions_.Find(row, static_cast<int32_t>(end)),
                       static_cast<const T*>(queries_.weights)[at]});
    }
    Best<T> best(queries_, query);
    for (first = NextColumn(); !rows_.empty(); first = NextColumn()) {
      const int64_t width = std::min(kTile, end - first);
      if (AddRows(first, first + width) > width / 8) {
        OfferAll(first, width, best);
      } else {
        OfferReached(first, best);
      }
    }
    return std::move(best.Prune());
  }

 private:
  using Bits = typename Unreached<T>::Bits;
  static constexpr int64_t kTile = kTileBytes / sizeof(T);

  // Its entries from `begin` to before `next` are those of the last tile.
  struct Row {
    int64_t begin;
    int64_t next;
    int64_t end;
    T weight;
  };

  // Drops the rows that have ended, and gives the first column of the others.
  int64_t NextColumn() {
    std::erase_if(rows_, [](const Row& row) { return row.next == row.end; });
    int64_t column = kMaxExtent;
    for (const Row& row : rows_) column = std::min<int64_t>(column, positions_.columns[row.next]);
    return column;
  }

  // Returns how many entries it added.
  int64_t AddRows(int64_t first, int64_t end) {
    const int32_t* columns = positions_.columns;
    const A* values = values_;
    Bits* scores = scores_.data();
    int64_t added = 0;
    for (Row& row : rows_) {
      const T weight = row.weight;
      const int64_t last = row.end;
      int64_t at = row.begin = row.next;
      for (; at < last && columns[at] < end; ++at) {
        Bits& score = scores[columns[at] - first];
        score = Unreached<T>::Add(score, weight * Cast<T>(values[at]));
      }
      added += at - row.begin;
      row.next = at;
    }
    return added;
  }

  // These two leave the tile unreached.
  void OfferAll(int64_t first, int64_t width, Best<T>& best) {
    // The compiler makes vectors of a test of so many.
    constexpr int kRun = 32;
    for (int64_t run = 0; run < width; run += kRun) {
      const Bits* scores = &scores_[run];
      const T bar = best.bar();
      Bits any = 0;
      for (int i = 0; i < kRun; ++i) any |= Unreached<T>::ScoreOf(scores[i]) >= bar ? ~Bits{} : 0;
      for (int i = 0; any != 0 && i < kRun; ++i) {
        best.Offer({Unreached<T>::ScoreOf(scores[i]), static_cast<int32_t>(first + run + i)});
      }
    }
    std::fill_n(scores_.begin(), width, Unreached<T>::kBits);
  }

  void OfferReached(int64_t first, Best<T>& best) {
    for (const Row& row : rows_) {
      for (int64_t at = row.begin; at < row.next; ++at) {
        const int32_t id = positions_.columns[at];
        best.Offer(
            {Unreached<T>::ScoreOf(std::exchange(scores_[id - first], Unreached<T>::kBits)), id});
      }
    }
  }

  const Positions positions_;
  const A* const values_;
  const Queries& queries_;
  std::vector<Row> rows_;
  std::vector<Bits> scores_ = std::vector<Bits>(kTile, Unreached<T>::kBits);
};

template <typename A, typename T = Sum<A>>
void Run(const ResidentCsr& a, const Queries& queries) {
  // Too few queries for the threads each go in parts, unless those would each list very many rows.
  const int64_t most_parts = std::min(DivideUp(a.columns, 1 << 16),
                                      (int64_t{1} << 18) / (queries.named_rows + int64_t{1}));
  const int64_t parts =
      std::max<int64_t>(std::min<int64_t>(ThreadCount() / queries.count, most_parts), 1);
  std::vector<std::vector<Hit<T>>> found(queries.count * parts);
  const int64_t grain = DivideUp(std::ssize(found), int64_t{16} * ThreadCount());
  ParallelFor(std::ssize(found), grain, [&](int64_t begin, int64_t end) {
    Searcher<A> searcher(a, queries);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task % parts;
      found[task] = searcher.Search(queries.each[task / parts], a.columns * part / parts,
                                    a.columns * (part + 1) / parts);
    }
  });
  ParallelFor(queries.count, 1, [&](int64_t q, int64_t) {
    std::vector<Hit<T>> hits = std::move(found[q * parts]);
    if (parts > 1) {
      Best<T> best(queries, queries.each[q]);
      for (const Hit<T> hit : hits) best.Offer(hit);
      for (int64_t part = 1; part < parts; ++part) {
        for (const Hit<T> hit : found[q * parts + part]) best.Offer(hit);
      }
      hits = std::move(best.Prune());
    }
    std::ranges::sort(hits, kBeats);
    std::ranges::copy(hits, static_cast<Hit<T>*>(queries.hits) + queries.each[q].first_hit);
    queries.hit_counts[q] = static_cast<int32_t>(hits.size());
  });
}

}  // namespace

void TopK(const ResidentCsr& a, const Queries& queries) {
  VisitRealFloat(a.dtype, [&]<typename A>(A) { Run<A>(a, queries); });
}

}  // namespace sparsewire::cpu
