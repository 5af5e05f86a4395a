// Times the top 100 of 256 queries on a matrix with Zipf's row lengths, beside the products through
// cuSPARSE that a top-k would have to follow. It fails if a hit is wrong.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/error.h"
#include "core/parallel.h"
#include "kernels/backends.h"
#include "server/ops/top_k/query_batch.h"
#include "tests/bench/kernels/baselines/baseline.h"
#include "tests/bench/kernels/pattern.h"
#include "tests/bench/kernels/stopwatch.h"
#include "tests/bench/top_k/spgemm.h"

namespace sparsewire::bench {
namespace {

constexpr int64_t kSide = 1'000'000;
constexpr int64_t kLongestRow = 100'000;
constexpr double kZipfFactor = 9.78e6;  // Gives 100 M entries.
constexpr int64_t kQueries = 256;
constexpr int64_t kQueryEntries = 50;
constexpr int32_t kK = 100;

// The ranks are scattered over the rows. A row has one random column in each of equal stretches.
absl::StatusOr<CanonicalCsr> ZipfMatrix() {
  std::vector<int32_t> offsets = {0};
  for (int64_t row = 0; row < kSide; ++row) {
    const auto rank = static_cast<double>(row * 7919 % kSide + 1);
    offsets.push_back(offsets.back() + static_cast<int32_t>(std::min<int64_t>(
                                           std::llround(kZipfFactor / rank), kLongestRow)));
  }
  std::vector<int32_t> columns(offsets.back());
  ParallelFor(kSide, 1 << 10, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      Random random(row);
      const int64_t length = offsets[row + 1] - offsets[row];
      for (int64_t i = 0; i < length; ++i) {
        const int64_t first = kSide * i / length;
        columns[offsets[row] + i] =
            static_cast<int32_t>(first + random() % (kSide * (i + 1) / length - first));
      }
    }
  });
  return Pattern{kSide, kSide, Elements::Own(std::move(offsets)), Elements::Own(std::move(columns))}
      .WithRandomValues(DType::kF32);
}

// Each names rows in proportion to their lengths.
absl::StatusOr<CanonicalCsr> QueriesOn(const CanonicalCsr& a) {
  Random random(/*seed=*/9);
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> rows;
  for (int64_t q = 0; q < kQueries; ++q) {
    std::set<int32_t> named;
    while (std::ssize(named) < kQueryEntries) {
      const auto entry = static_cast<int32_t>(random() % a.entries());
      named.insert(static_cast<int32_t>(std::ranges::upper_bound(a.offsets(), entry) -
                                        a.offsets().begin() - 1));
    }
    rows.insert(rows.end(), named.begin(), named.end());
    offsets.push_back(static_cast<int32_t>(rows.size()));
  }
  return Pattern{kQueries, kSide, Elements::Own(std::move(offsets)), Elements::Own(std::move(rows))}
      .WithRandomValues(DType::kF32);
}

// Of every sixteenth query: the hits have their own scores, and those are the best.
absl::Status Check(const CanonicalCsr& a, const CanonicalCsr& queries, const Hits& hits) {
  const auto* found = reinterpret_cast<const float*>(hits.scores.data());
  if (std::ssize(hits.ids) != kQueries * kK) return absl::DataLossError("hits are missing");
  for (int64_t q = 0; q < kQueries; q += 16) {
    std::vector<double> scores(kSide);
    for (int32_t i = queries.offsets()[q]; i < queries.offsets()[q + 1]; ++i) {
      const int32_t row = queries.column_indices()[i];
      for (int32_t j = a.offsets()[row]; j < a.offsets()[row + 1]; ++j) {
        scores[a.column_indices()[j]] +=
            double{queries.values().As<float>()[i]} * a.values().As<float>()[j];
      }
    }
    std::vector<double> best(kK);
    std::ranges::partial_sort_copy(scores, best, std::greater());
    for (int64_t i = 0; i < kK; ++i) {
      const float score = found[q * kK + i];
      if (std::abs(score - best[i]) + std::abs(score - scores[hits.ids[q * kK + i]]) <= 1e-5)
        continue;
      return absl::DataLossError(absl::StrCat("hit ", i, " of query ", q, " is wrong"));
    }
  }
  return absl::OkStatus();
}

// The transpose times the queries as dense columns, which are on the device already.
absl::StatusOr<double> SecondsOfSpmm(Lane& lane, const ResidentCsr& a,
                                     const CanonicalCsr& queries) {
  const ResidentCsr transposed = lane.Transpose(a, /*conjugate=*/false);
  ASSIGN_OR_RETURN(const Elements dense, Recoder::Host().ToDense(queries.Transposed().array()));
  const Layout layout = Layout::RowMajor(kSide, kQueries);
  const WorkspaceMatrix x = lane.Upload({dense.data(), DType::kF32, layout});
  const WorkspaceMatrix y = lane.Allocate(DType::kF32, layout);
  RETURN_IF_ERROR(lane.Wait());
  double least = INFINITY;
  for (const Baseline& baseline : Cusparse().baselines) {
    const Product product = baseline.prepare({lane, transposed, Op::kNone, x.view, y.view});
    if (lane.Wait().ok() && product)
      least = std::min(least, MedianSeconds(lane, {}, product).value_or(INFINITY));
  }
  return least;
}

absl::Status Run() {
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, OpenCudaBackend());
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend->NewLane());
  ASSIGN_OR_RETURN(const CanonicalCsr a, ZipfMatrix());
  ASSIGN_OR_RETURN(const CanonicalCsr queries, QueriesOn(a));
  const ResidentCsr resident = lane->Upload(a);
  std::cout << backend->device() << ", " << Cusparse().name << ", " << a.entries() << " entries\n";
  const auto report = [](const char* what, const absl::StatusOr<double>& seconds) {
    if (seconds.ok())
      std::cout << absl::StrFormat("%-24s %8.2f ms\n", what, *seconds * 1e3) << std::flush;
    return Prefixed(absl::StrCat(what, ": "), seconds.status());
  };

  const QuerySet set = {queries, kK};
  Hits hits;
  const auto time_ours = [&](int64_t count) {
    return MedianSeconds(*lane, {.seconds_per_sample = 0.02}, [&] {
      hits = {};
      const QueryRun run = {&set, 0, count, &hits};
      lane->Fail(SearchTogether(*lane, resident, {&run, 1}));
    });
  };
  RETURN_IF_ERROR(report("Ours", time_ours(kQueries)));
  RETURN_IF_ERROR(Check(a, queries, hits));
  RETURN_IF_ERROR(report("Ours, one query", time_ours(1)));
  RETURN_IF_ERROR(report("SpMM, with no top-k", SecondsOfSpmm(*lane, resident, queries)));
  return report("SpGEMM, with no top-k", SecondsOfSpgemm(*lane, lane->Upload(queries), resident));
}

}  // namespace
}  // namespace sparsewire::bench

int main() {
  const absl::Status status = sparsewire::bench::Run();
  if (!status.ok()) std::cerr << "sparsewire-bench-top-k: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
