// A warp takes a query through a part of the columns, a tile at a time, with the tile's scores in
// shared memory. It adds the query's rows one after another, so it needs no atomics, and a score
// has the same bits in any batch. A second launch merges the best of each part.
#include <algorithm>

#include "core/product_types.h"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/top_k/best.cuh"
#include "kernels/cuda/top_k/top_k.h"
#include "kernels/positions.h"

namespace sparsewire {
namespace {

constexpr int kWarps = 4;
constexpr int kTileBytes = 8 * kKiB;  // An SM then holds 24 warps or more.
constexpr int kLoadsAtOnce = 4;

template <typename T>
constexpr int kTile = kTileBytes / sizeof(T);

// For each part: a list and a count for each query, and where each of their rows has got to.
template <typename T>
struct Scratch {
  int32_t parts;
  Hit<T>* lists;
  int32_t* counts;
  int32_t* cursors;

  __device__ Hit<T>* ListOf(const Queries& queries, int32_t query, int64_t part) const {
    return lists + part * ListRoom(queries.count, queries.hit_room) +
           ListRoom(query, queries.each[query].first_hit);
  }
};

// The entries of one row that lie in a tile. Each thread has one row's.
template <typename T>
struct Stretch {
  int32_t begin = 0;
  int32_t end = 0;
  T weight = 0;
};

template <typename A, typename T = Sum<A>>
class Searcher {
 public:
  using Bits = typename Unreached<T>::Bits;
  using Quad = Pack<Bits, kWidestLoad / sizeof(T)>;

  __device__ Searcher(const Positions& a, const A* values, const Queries& queries,
                      const Query& query, int32_t* cursors, Bits* scores)
      : a_(a),
        values_(values),
        queries_(queries),
        query_(query),
        cursors_(cursors),
        scores_(scores) {}

  __device__ void Search(int32_t first, int32_t end, Best<T>& best) {
    for (int i = LaneIndex(); i < kTile<T>; i += kWarpSize) scores_[i] = Unreached<T>::kBits;
    int32_t next = INT32_MAX;
    for (int64_t at = int64_t{query_.rows.begin} + LaneIndex(); at < query_.rows.end;
         at += kWarpSize) {
      const int32_t row = queries_.indices[at];
      cursors_[at] = a_.Find(row, first);
      if (cursors_[at] < a_.offsets[row + 1]) next = min(next, a_.columns[cursors_[at]]);
    }
    // A tile starts at the next column that is reached.
    for (first = WarpMin(next); first < end; first = WarpMin(next)) {
      const int32_t limit = first + min(kTile<T>, end - first);
      next = INT32_MAX;
      for (int64_t at = query_.rows.begin; at < query_.rows.end; at += kWarpSize) {
        Add(Advance(at + LaneIndex(), limit, next), first);
      }
      Offer(first, best);
    }
  }

 private:
  // Moves a row's cursor past the tile, and lowers `next` to the column that it then points at.
  __device__ Stretch<T> Advance(int64_t at, int32_t limit, int32_t& next) const {
    if (at >= query_.rows.end) return {};
    const int32_t row_end = a_.offsets[queries_.indices[at] + 1];
    const int32_t begin = cursors_[at];
    if (begin == row_end) return {};
    int32_t end = begin;
    if (const int32_t column = a_.columns[begin]; column < limit) {
      end += PartitionPoint(min(row_end - begin, limit - column),
                            [&](int64_t i) { return a_.columns[begin + i] < limit; });
      cursors_[at] = end;
    }
    if (end < row_end) next = min(next, a_.columns[end]);
    return {begin, end, static_cast<const T*>(queries_.weights)[at]};
  }

  // Goes through the threads' stretches in order, a warp's width at a time, with a few such loads
  // under way at once.
  __device__ void Add(Stretch<T> own, int32_t first) const {
    unsigned left = __ballot_sync(kWholeWarp, own.begin < own.end);
    int32_t at = 0;
    int32_t count = 0;
    T weight = 0;
    while (left != 0 || count > 0) {
      int32_t columns[kLoadsAtOnce];
      A values[kLoadsAtOnce];
      T weights[kLoadsAtOnce];
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i) {
        if (count <= 0 && left != 0) {
          const Stretch<T> stretch = Shuffle(own, __ffs(left) - 1);
          left &= left - 1;
          at = stretch.begin;
          count = stretch.end - at;
          weight = stretch.weight;
        }
        columns[i] = -1;
        weights[i] = weight;
        if (LaneIndex() < count) {
          columns[i] = Gather(a_.columns, at + LaneIndex());
          values[i] = Gather(values_, at + LaneIndex());
        }
        at += count > kWarpSize ? kWarpSize : 0;
        count -= kWarpSize;
      }
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i) {
        __syncwarp();
        if (columns[i] < 0) continue;
        Bits& score = scores_[columns[i] - first];
        score = Unreached<T>::Add(score, weights[i] * Cast<T>(values[i]));
      }
    }
  }

  // Leaves the tile unreached.
  __device__ void Offer(int32_t first, Best<T>& best) const {
    constexpr int kCount = sizeof(Quad) / sizeof(Bits);
    __syncwarp();
    for (int at = LaneIndex() * kCount; at < kTile<T>; at += kWarpSize * kCount) {
      const Quad quad = *reinterpret_cast<const Quad*>(scores_ + at);
      bool any = false;
#pragma unroll
      for (const Bits bits : quad.at) any |= Unreached<T>::ScoreOf(bits) >= best.least_score();
      if (__any_sync(kWholeWarp, any)) {
#pragma unroll 1
        for (int i = 0; i < kCount; ++i) {
          const Hit<T> hit = {Unreached<T>::ScoreOf(scores_[at + i]),
                              static_cast<int32_t>(int64_t{first} + at + i)};
          best.Offer(hit, best.MightTake(hit) && hit.score >= query_.min_score &&
                              queries_.Admits(query_, hit.id));
        }
      }
      Quad unreached;
#pragma unroll
      for (Bits& bits : unreached.at) bits = Unreached<T>::kBits;
      *reinterpret_cast<Quad*>(scores_ + at) = unreached;
    }
  }

  const Positions& a_;
  const A* const values_;
  const Queries& queries_;
  const Query query_;
  int32_t* const cursors_;
  Bits* const scores_;
};

// The warps of one part run together, so that a row which many queries name stays in L2.
template <typename A, typename T = Sum<A>>
__global__ void __launch_bounds__(kWarps* kWarpSize, 6)
    SearchParts(const __grid_constant__ Positions a, const A* values,
                const __grid_constant__ Queries queries, const Scratch<T> scratch) {
  __shared__ typename Searcher<A>::Quad tiles[kWarps][kTileBytes / kWidestLoad];
  const int64_t task = ThreadIndex() / kWarpSize;
  const int64_t part = task / queries.count;
  if (part >= scratch.parts) return;
  const Query& query = queries.each[task % queries.count];
  Best<T> best(scratch.ListOf(queries, task % queries.count, part), ListRoom(1, query.k), query.k);
  Searcher<A>(a, values, queries, query, scratch.cursors + part * queries.named_rows,
              tiles[threadIdx.x / kWarpSize][0].at)
      .Search(a.shape.columns * part / scratch.parts, a.shape.columns * (part + 1) / scratch.parts,
              best);
  const int32_t count = best.Prune();
  if (LaneIndex() == 0) scratch.counts[task] = count;
}

// A warp takes a query. It goes on in the list of the first part, whose hits it offers to itself.
template <typename T>
__global__ void __launch_bounds__(kWarpSize)
    MergeParts(const Queries queries, const Scratch<T> scratch) {
  const Query& query = queries.each[blockIdx.x];
  Hit<T>* merged = scratch.ListOf(queries, blockIdx.x, 0);
  Best<T> best(merged, ListRoom(1, query.k), query.k);
  for (int64_t part = 0; part < scratch.parts; ++part) {
    const int32_t count = scratch.counts[part * queries.count + blockIdx.x];
    const Hit<T>* list = scratch.ListOf(queries, blockIdx.x, part);
    for (int32_t first = 0; first < count; first += kWarpSize) {
      const bool within = first + LaneIndex() < count;
      const Hit<T> hit = within ? list[first + LaneIndex()] : Hit<T>{};
      best.Offer(hit, within && best.MightTake(hit));
    }
  }
  const int32_t count = best.Prune();
  Hit<T>* hits = static_cast<Hit<T>*>(queries.hits) + query.first_hit;
  for (int32_t i = LaneIndex(); i < count; i += kWarpSize) {
    const Hit<T> hit = merged[i];
    int32_t rank = 0;
#pragma unroll 8
    for (int32_t other = 0; other < count; ++other) rank += merged[other].Beats(hit) ? 1 : 0;
    hits[rank] = hit;
  }
  if (LaneIndex() == 0) queries.hit_counts[blockIdx.x] = count;
}

}  // namespace

TopKParts::TopKParts(const ResidentCsr& a, const Queries& queries, int64_t room)
    : bytes_each(TopKScratchBytes(queries.count, queries.named_rows, queries.hit_room,
                                  SumDType(a.dtype))) {
  constexpr int64_t kWarpsToFillAGpu = 1 << 13;
  constexpr int64_t kMostParts = 128;  // One warp merges them.
  count =
      std::max<int64_t>(std::min({DivideUp(kWarpsToFillAGpu, queries.count), int64_t{kMostParts},
                                  a.columns / kTile<float>, room / bytes_each}),
                        1);
}

cudaError_t LaunchTopK(const ResidentCsr& a, const Queries& queries, const TopKParts& parts,
                       std::byte* memory, cudaStream_t stream) {
  return VisitRealFloat(a.dtype, [&]<typename A>(A) {
    using T = Sum<A>;
    const int64_t tasks = parts.count * queries.count;
    auto* lists = reinterpret_cast<Hit<T>*>(memory);
    auto* counts =
        reinterpret_cast<int32_t*>(lists + parts.count * ListRoom(queries.count, queries.hit_room));
    const Scratch<T> scratch = {static_cast<int32_t>(parts.count), lists, counts, counts + tasks};
    SearchParts<A><<<DivideUp(tasks, kWarps), kWarps * kWarpSize, 0, stream>>>(
        Positions::Of(a), a.values.As<const A>().data(), queries, scratch);
    MergeParts<<<queries.count, kWarpSize, 0, stream>>>(queries, scratch);
    return cudaGetLastError();
  });
}

}  // namespace sparsewire
