#include "client/cpp/split_search.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "client/cpp/hits.h"
#include "client/cpp/pinning.h"
#include "client/cpp/slices.h"
#include "client/cpp/temporaries.h"
#include "client/cpp/tiled_product.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

constexpr int64_t kIndexBytes = sizeof(int32_t);

// Here a vector is a row.
int64_t RowCount(const Outline& rows) { return rows.shape.size() == 1 ? 1 : rows.rows(); }

int64_t BytesOf(const CanonicalCsr& csr, int64_t row) {
  const int64_t entries = csr.offsets()[row + 1] - csr.offsets()[row];
  return kIndexBytes + entries * (kIndexBytes + SizeOf(csr.dtype()));
}

Array RowsOf(const CanonicalCsr& csr, Run rows) {
  const int32_t first = csr.offsets()[rows.first];
  std::vector<int32_t> offsets(rows.count + 1);
  for (int64_t i = 0; i <= rows.count; ++i) offsets[i] = csr.offsets()[rows.first + i] - first;
  const int64_t entries = offsets.back();
  return CsrArray(rows.count, csr.columns(), Elements::Own(std::move(offsets)),
                  csr.array().column_indices.Slice(first, entries),
                  csr.values().Slice(first, entries));
}

class SplitSearch {
 public:
  SplitSearch(Session& session, SearchTerms terms, absl::Time deadline)
      : session_(session),
        terms_(std::move(terms)),
        deadline_(deadline),
        temporaries_(session, deadline) {}

  absl::StatusOr<TopKResult> Fetch() {
    RETURN_IF_ERROR(Prepare());
    std::vector<Array> parts;
    CallInfo info;
    // With no queries there is still one part, for the server to check the rest.
    for (int64_t next = 0; next < queries_->rows() || parts.empty();) {
      const Run run = RunFrom(next);
      SearchTerms part = TermsOf(run);
      absl::StatusOr<TopKResult> result = SearchInOneMessage(session_, part, deadline_);
      if (IsTooLarge(result.status())) {
        if (run.count > 1) {
          most_queries_ = run.count / 2;
          continue;
        }
        if (run.count == 1) result = ByName(part);
      }
      RETURN_IF_ERROR(result.status());
      if (parts.empty()) {
        info = result->info;
      } else {
        info.queue_time += result->info.queue_time;
        info.compute_time += result->info.compute_time;
      }
      parts.push_back(std::move(result->hits));
      next = run.end();
    }
    ASSIGN_OR_RETURN(Array hits, JoinHits(parts));
    return TopKResult{std::move(hits), std::move(info)};
  }

 private:
  absl::Status Prepare() {
    ASSIGN_OR_RETURN(const Outline a, PinSource(session_, terms_.a, deadline_));
    ASSIGN_OR_RETURN(queries_, ToCut("queries", terms_.queries));
    std::vector<Source*> shared = {&terms_.a};
    if (terms_.allow) {
      RETURN_IF_ERROR(PinSource(session_, *terms_.allow, deadline_).status());
      shared.push_back(&*terms_.allow);
    }
    if (terms_.exclude) {
      ASSIGN_OR_RETURN(const Outline exclude, PinSource(session_, *terms_.exclude, deadline_));
      if (RowCount(exclude) == 1) {
        shared.push_back(&*terms_.exclude);
      } else if (exclude.rows() == queries_->rows()) {
        ASSIGN_OR_RETURN(exclude_, ToCut("exclude", *terms_.exclude));
      } else {
        return Error(reason::kShapeMismatch, "exclude has ", exclude.rows(),
                     " rows, but needs one for each of the ", queries_->rows(),
                     " queries, or one for all");
      }
    }
    // The server counts a reply as if every query had all its hits.
    const int64_t hits = std::min(terms_.k, a.matrix().After(terms_.op).columns);
    const int64_t each = kIndexBytes + hits * (kIndexBytes + SizeOf(SumDType(a.dtype)));
    most_queries_ = std::max<int64_t>(TileBudget(session_.server) / each, 1);
    return MakeRoom(std::move(shared));
  }

  // A named one is fetched, since a call cannot name some of its rows.
  absl::StatusOr<CanonicalCsr> ToCut(const char* field, const Source& source) {
    Array array;
    if (const auto* reference = std::get_if<Reference>(&source)) {
      ASSIGN_OR_RETURN(Result stored, temporaries_.Get(*reference));
      array = std::move(stored.array);
    } else {
      array = std::get<Array>(source);
    }
    if (array.batch) {
      return Error(reason::kShapeMismatch, field, " is ", ShapeText(array.shape, array.batch),
                   ", but must be one matrix");
    }
    absl::StatusOr<CanonicalCsr> csr =
        CanonicalCsr::From(array.shape.size() == 1 ? AsRow(array) : array);
    RETURN_IF_ERROR(Prefixed(absl::StrCat(field, "."), csr.status()));
    return csr;
  }

  // Stores what every part would repeat, the largest first, until half a message is left.
  absl::Status MakeRoom(std::vector<Source*> shared) {
    const auto bytes = [](const Source* source) { return InlineBytes(*source); };
    std::ranges::sort(shared, std::greater(), bytes);
    const int64_t budget = TileBudget(session_.server);
    room_ = budget;
    for (const Source* source : shared) room_ -= bytes(source);
    for (Source* source : shared) {
      if (room_ >= budget / 2) break;
      room_ += bytes(source);
      RETURN_IF_ERROR(temporaries_.Put(*source));
    }
    return absl::OkStatus();
  }

  // Queries differ in length, so equal runs would all have to be as short as the longest needs.
  Run RunFrom(int64_t first) const {
    const int64_t most = std::min(most_queries_, queries_->rows() - first);
    Run run = {first, 0};
    for (int64_t bytes = 0; run.count < most; ++run.count) {
      bytes += BytesOf(*queries_, run.end()) + (exclude_ ? BytesOf(*exclude_, run.end()) : 0);
      if (bytes > room_ && run.count > 0) break;
    }
    return run;
  }

  SearchTerms TermsOf(Run run) const {
    SearchTerms part = terms_;
    part.queries = RowsOf(*queries_, run);
    if (exclude_) part.exclude = RowsOf(*exclude_, run);
    return part;
  }

  // The hits of one query fit in the smallest message that a server can be set to.
  absl::StatusOr<TopKResult> ByName(SearchTerms& part) {
    // These names go with the part, so that they do not pile up.
    Temporaries temporaries(session_, deadline_);
    RETURN_IF_ERROR(temporaries.Put(part.queries));
    if (exclude_) RETURN_IF_ERROR(temporaries.Put(*part.exclude));
    ASSIGN_OR_RETURN(TopKResult result, SearchInOneMessage(session_, part, deadline_));
    ASSIGN_OR_RETURN(result.hits, CheckedHits(result.hits, 1));
    return result;
  }

  Session& session_;
  SearchTerms terms_;
  const absl::Time deadline_;
  Temporaries temporaries_;

  std::optional<CanonicalCsr> queries_;
  std::optional<CanonicalCsr> exclude_;  // Only if it has a row for each query.
  int64_t most_queries_ = 1;             // Of a part.
  int64_t room_ = 0;                     // In a request, for the rows of those two.
};

}  // namespace

absl::StatusOr<TopKResult> SearchInOneMessage(Session& session, SearchTerms& terms,
                                              absl::Time deadline) {
  v1::TopKResponse response;
  ASSIGN_OR_RETURN(
      const auto payloads,
      session.Send(SearchTerms::kMethod, terms.Request(session.server.max_message_bytes), response,
                   deadline, terms.intent()));
  ASSIGN_OR_RETURN(Result result, Decode(response.hits(), payloads, response.info()));
  std::optional<int64_t> queries;
  if (const auto* sent = std::get_if<Array>(&terms.queries)) queries = RowCount(Outline::Of(*sent));
  ASSIGN_OR_RETURN(Array hits, CheckedHits(std::move(result.array), queries));
  return TopKResult{std::move(hits), std::move(result.info)};
}

absl::StatusOr<TopKResult> SearchInParts(Session& session, SearchTerms terms, absl::Time deadline) {
  return SplitSearch(session, std::move(terms), deadline).Fetch();
}

}  // namespace sparsewire
