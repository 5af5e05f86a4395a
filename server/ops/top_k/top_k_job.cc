#include "server/ops/top_k/top_k_job.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

// These are of a batch, in which a run takes its share of the columns. The bytes are so few
// that its indices can be counted in 32 bits.
constexpr int64_t kMostQueries = 1024;
constexpr int64_t kMostWork = int64_t{1} << 35;
constexpr int64_t kMostBytes = kGiB;

// A kernel looks at each row that a query names for each tile of columns that it reaches, and a
// query is never cut.
constexpr int64_t kColumnsOfATile = 2048;
constexpr int64_t kMostLooks = int64_t{1} << 31;
constexpr int64_t kWorkOfALook = kMostWork / kMostLooks;

int64_t LooksOf(int64_t named_rows, MatrixShape a, int64_t entries) {
  return named_rows * std::min(DivideUp(a.columns, kColumnsOfATile), entries);
}

absl::Status CheckLooks(const CanonicalCsr& queries, MatrixShape a, int64_t entries) {
  for (int64_t q = 0; q < queries.rows(); ++q) {
    const int64_t named = queries.offsets()[q + 1] - queries.offsets()[q];
    if (LooksOf(named, a, entries) <= kMostLooks) continue;
    return Error(reason::kTooLarge, "query ", q, " names ", named, " rows, but with ", a.columns,
                 " columns it may name ", kMostLooks / LooksOf(1, a, entries),
                 "; Multiply takes such a vector");
  }
  return absl::OkStatus();
}

// The queries of one step.
struct Cut {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t width = 0;
};

// As many queries each as one batch may have, and at least one.
std::vector<Cut> CutIntoRuns(const QuerySet& set, MatrixShape a, int64_t entries, int64_t room) {
  const std::span<const int32_t> offsets = set.queries.offsets();
  std::vector<Cut> cuts;
  int64_t first = 0;
  int64_t work = 0;
  for (int64_t q = 0; q < set.queries.rows(); ++q) {
    // A query meets at most every column in each of its rows.
    const int64_t named = offsets[q + 1] - offsets[q];
    const int64_t own =
        std::min(entries, named * a.columns) + kWorkOfALook * LooksOf(named, a, entries);
    if (q == 0 || q - first == kMostQueries || work + own > kMostWork ||
        WorkspaceBytes(QueryRun{&set, first, q + 1 - first}) > room) {
      cuts.emplace_back();
      first = q;
      work = 0;
    }
    work += own;
    Cut& cut = cuts.back();
    cut.bytes = WorkspaceBytes(QueryRun{&set, first, ++cut.count});
    cut.width = std::max({DivideUp(cut.count, kMostQueries / kBatchWidth),
                          DivideUp(work, kMostWork / kBatchWidth),
                          DivideUp(cut.bytes, kMostBytes / kBatchWidth)});
  }
  return cuts;
}

class TopKJob : public CallerJob {
 public:
  TopKJob(Operator a, QuerySet set, std::vector<Cut> cuts, std::shared_ptr<Hits> hits,
          std::shared_ptr<const Caller> caller, PlainCallback done)
      : CallerJob(std::move(caller), std::move(done)),
        a_(std::move(a)),
        set_(std::move(set)),
        cuts_(std::move(cuts)),
        hits_(std::move(hits)) {}

  // The jobs of a batch end together, so one shares only its last run.
  Ticket Needs() const override {
    const Cut cut = cuts_.empty() ? Cut() : cuts_[step_];
    return {.key = step_ + 1 == cuts_.size() ? BatchKey{&a_.planner()} : BatchKey{this},
            .width = cut.width,
            .bytes = cut.bytes};
  }

  absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> batch) override {
    if (cuts_.empty()) return StepOutcome::kDone;
    std::vector<QueryRun> runs;
    runs.reserve(batch.size());
    for (const Job* job : batch) runs.push_back(static_cast<const TopKJob*>(job)->NextRun());
    RETURN_IF_ERROR(a_.planner().residency().Run(lane, [&] {
      ASSIGN_OR_RETURN(const ResidentCsr csr, a_.planner().Csr(lane));
      return Attempt(lane, [&] { return SearchTogether(lane, csr, runs); });
    }));
    if (step_ + 1 == cuts_.size()) return StepOutcome::kDone;
    ++step_;
    return StepOutcome::kAgain;
  }

  PlainResult TakeResult() override { return {{}, "top_k"}; }

 private:
  QueryRun NextRun() const {
    return {&set_, std::ssize(hits_->offsets) - 1, cuts_[step_].count, hits_.get()};
  }

  const Operator a_;
  const QuerySet set_;
  const std::vector<Cut> cuts_;
  const std::shared_ptr<Hits> hits_;
  size_t step_ = 0;
};

}  // namespace

absl::Status SubmitSearch(Computation& call, Operator a, QuerySet set) {
  Backend& backend = call.context().backend;
  const Canonical& array = a.matrix->array();
  const MatrixShape shape = array.outline().matrix().After(a.op);
  RETURN_IF_ERROR(CheckLooks(set.queries, shape, array.entries()));
  // A lane may take a thirty-second of the workspace to share the queries between more threads.
  const int64_t limit = std::min(backend.budgets().workspace.limit() / 32 * 31, 4 * kMostBytes);
  // The filters that all queries share go with each run, so there must be room for as much again.
  const int64_t shared = WorkspaceBytes(QueryRun{&set, 0, 0});
  const int64_t room = std::clamp(2 * shared, std::min(StepBytes(backend), kMostBytes), limit);
  std::vector<Cut> cuts = CutIntoRuns(set, shape, array.entries(), room);
  const int64_t bytes = cuts.empty() ? 0 : std::ranges::max(cuts, {}, &Cut::bytes).bytes;
  if (bytes > limit) {
    return Error(reason::kTooLarge, "one query with its filters needs ", bytes,
                 " bytes of workspace, but may have ", limit);
  }
  // Most of it is on the host as well.
  RETURN_IF_ERROR(call.Admit(2 * bytes));

  // So that no step fails for want of memory after it has added to the hits of others.
  const auto hits = std::make_shared<Hits>();
  const DType dtype = set.queries.dtype();
  hits->offsets.reserve(set.queries.rows() + 1);
  hits->ids.reserve(set.queries.rows() * set.k);
  hits->scores.reserve(set.queries.rows() * set.k * SizeOf(dtype));
  auto as_csr = [hits, dtype, columns = shape.columns](const Buffer&, OpResult&) {
    const int64_t rows = std::ssize(hits->offsets) - 1;
    const Buffer scores({hits, hits->scores.data()}, std::ssize(hits->scores));
    return CsrArray(rows, columns, Elements::Own(std::move(hits->offsets)),
                    Elements::Own(std::move(hits->ids)), {dtype, scores});
  };
  PlainCallback done =
      call.Ending(/*quick=*/true, {.version = a.matrix->version()}, std::move(as_csr));
  call.context().scheduler.Submit(std::make_unique<TopKJob>(
      std::move(a), std::move(set), std::move(cuts), hits, call.caller(), std::move(done)));
  return absl::OkStatus();
}

}  // namespace sparsewire
