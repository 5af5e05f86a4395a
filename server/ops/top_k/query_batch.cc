#include "server/ops/top_k/query_batch.h"

#include <algorithm>

#include "core/error.h"

namespace sparsewire {
namespace {

constexpr int64_t kIndexBytes = SizeOf(DType::kI32);

std::span<const int32_t> IndicesOf(const CanonicalCsr& matrix, int64_t first, int64_t count) {
  const int32_t begin = matrix.offsets()[first];
  return matrix.column_indices().subspan(begin, matrix.offsets()[first + count] - begin);
}

// Queries as a lane takes them, but on the host.
struct Packed {
  explicit Packed(std::span<const QueryRun> runs) {
    for (const QueryRun& run : runs) AddQueries(run);
    named_rows = static_cast<int32_t>(indices.size());
    for (Query* next = each.data(); const QueryRun& run : runs) {
      AddFilters(run, {next, static_cast<size_t>(run.count)});
      next += run.count;
    }
  }

  IndexRange Append(std::span<const int32_t> more) {
    indices.insert(indices.end(), more.begin(), more.end());
    return {static_cast<int32_t>(indices.size() - more.size()),
            static_cast<int32_t>(indices.size())};
  }

  void AddQueries(const QueryRun& run) {
    const CanonicalCsr& queries = run.set->queries;
    for (int64_t q = run.first; q < run.first + run.count; ++q) {
      each.push_back({.rows = Append(IndicesOf(queries, q, 1)),
                      .k = run.set->k,
                      .first_hit = hits,
                      .min_score = run.set->min_score});
      hits += run.set->k;
    }
    const Elements own = queries.values().Slice(
        queries.offsets()[run.first], std::ssize(IndicesOf(queries, run.first, run.count)));
    weights.insert(weights.end(), own.data(), own.data() + own.bytes());
  }

  void AddFilters(const QueryRun& run, std::span<Query> queries) {
    const auto& [unused, k, exclude, allow, min_score] = *run.set;
    const IndexRange allowed = allow ? Append(allow->column_indices()) : IndexRange();
    const IndexRange shared =
        exclude && exclude->rows() == 1 ? Append(exclude->column_indices()) : IndexRange();
    for (int64_t q = run.first; Query & query : queries) {
      query.exclude = exclude && exclude->rows() > 1 ? Append(IndicesOf(*exclude, q++, 1)) : shared;
      query.allow = allowed;
      query.allows_all = !allow;
    }
  }

  std::vector<Query> each;
  std::vector<int32_t> indices;
  std::vector<std::byte> weights;
  int32_t named_rows = 0;
  int64_t hits = 0;
};

template <typename T>
void Append(std::span<Hit<T>> found, Hits& hits) {
  const size_t before = hits.ids.size();
  hits.ids.resize(before + found.size());
  hits.scores.resize(hits.ids.size() * sizeof(T));
  std::ranges::transform(found, hits.ids.data() + before, &Hit<T>::id);
  std::ranges::transform(found, reinterpret_cast<T*>(hits.scores.data()) + before, &Hit<T>::score);
  hits.offsets.push_back(static_cast<int32_t>(hits.ids.size()));
}

template <typename T>
absl::Status Search(Lane& lane, const ResidentCsr& a, std::span<const QueryRun> runs) {
  const Packed packed(runs);
  std::vector<Hit<T>> hits(packed.hits);
  std::vector<int32_t> counts(packed.each.size());
  std::vector<Buffer> memory;
  const auto room_for = [&]<typename E>(const std::vector<E>& host) {
    return reinterpret_cast<E*>(
        memory.emplace_back(lane.Allocate(std::span(host).size_bytes())).data());
  };
  const auto upload = [&](const auto& host) {
    auto* copy = room_for(host);
    lane.Copy(host.data(), copy, std::span(host).size_bytes());
    return copy;
  };
  const Queries queries = {static_cast<int32_t>(counts.size()),
                           packed.named_rows,
                           packed.hits,
                           upload(packed.each),
                           upload(packed.indices),
                           upload(packed.weights),
                           room_for(hits),
                           room_for(counts)};
  lane.TopK(a, queries);
  lane.Copy(queries.hits, hits.data(), std::span(hits).size_bytes());
  lane.Copy(queries.hit_counts, counts.data(), std::span(counts).size_bytes());
  RETURN_IF_ERROR(lane.Wait());
  for (size_t q = 0; const QueryRun& run : runs) {
    for (int64_t i = 0; i < run.count; ++i, ++q) {
      Append(std::span(hits).subspan(packed.each[q].first_hit, counts[q]), *run.hits);
    }
  }
  return absl::OkStatus();
}

}  // namespace

int64_t WorkspaceBytes(const QueryRun& run) {
  const auto& [queries, k, exclude, allow, min_score] = *run.set;
  const int64_t named = std::ssize(IndicesOf(queries, run.first, run.count));
  int64_t indices = named + (allow ? allow->entries() : 0);
  if (exclude)
    indices += exclude->rows() == 1 ? exclude->entries()
                                    : std::ssize(IndicesOf(*exclude, run.first, run.count));
  const int64_t size = SizeOf(queries.dtype());
  return indices * kIndexBytes + named * size +
         run.count * (static_cast<int64_t>(sizeof(Query)) + kIndexBytes + 2 * size * k) +
         TopKScratchBytes(run.count, named, run.count * k, queries.dtype());
}

absl::Status SearchTogether(Lane& lane, const ResidentCsr& a, std::span<const QueryRun> runs) {
  return a.dtype == DType::kF64 ? Search<double>(lane, a, runs) : Search<float>(lane, a, runs);
}

}  // namespace sparsewire
