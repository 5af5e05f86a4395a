#include "client/cpp/split_search.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "client/cpp/hits.h"
#include "client/cpp/pinning.h"
#include "client/cpp/result_labels.h"
#include "client/cpp/sparse_rows.h"
#include "client/cpp/temporaries.h"
#include "client/cpp/tiled_product.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

constexpr int64_t kIndexBytes = sizeof(int32_t);

// Here a vector is a row.
int64_t RowCount(const Outline& rows) { return rows.shape.size() == 1 ? 1 : rows.rows(); }

class SplitSearch {
 public:
  SplitSearch(Session& session, SearchTerms terms, Temporaries& temporaries)
      : session_(session),
        terms_(std::move(terms)),
        deadline_(temporaries.deadline()),
        temporaries_(temporaries) {}

  absl::StatusOr<SearchReply> Fetch() {
    RETURN_IF_ERROR(Prepare());
    std::vector<Array> parts;
    std::vector<Labels> labels;
    bool labels_too_large = false;
    CallInfo info;
    // With no queries there is still one part, for the server to check the rest.
    for (int64_t next = 0; next < queries_->size() || parts.empty();) {
      const Run run = RunFrom(next);
      SearchTerms part = TermsOf(run);
      absl::StatusOr<SearchReply> reply = SearchInOneMessage(session_, part, deadline_);
      if (IsTooLarge(reply.status())) {
        if (run.count > 1) {
          most_queries_ = run.count / 2;
          continue;
        }
        // If the query is small, something else is too large, such as k, and a name will not help.
        if (run.count == 1 && OwnBytes(part) > room_) reply = ByName(part, reply.status());
      }
      RETURN_IF_ERROR(reply.status());
      TopKResult& result = reply->result;
      if (parts.empty()) {
        info = result.info;
      } else {
        info.queue_time += result.info.queue_time;
        info.compute_time += result.info.compute_time;
      }
      parts.push_back(std::move(result.hits));
      if (result.hit_labels) labels.push_back(*std::move(result.hit_labels));
      // All the labels will be fetched, so later parts need bring none.
      if (reply->labels_too_large) labels_too_large = terms_.omit_labels = true;
      next = run.end();
    }
    SearchReply whole = {{.info = std::move(info)}, labels_too_large};
    ASSIGN_OR_RETURN(whole.result.hits, JoinHits(parts));
    if (labels_too_large) return whole;
    if (!labels.empty() && labels.size() != parts.size()) {
      return BlameServer(Error(reason::kWrongLength, "only some parts of the hits have labels"));
    }
    ASSIGN_OR_RETURN(whole.result.hit_labels, JoinLabels(labels));
    return whole;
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
      } else if (exclude.rows() == queries_->size()) {
        ASSIGN_OR_RETURN(exclude_, ToCut("exclude", *terms_.exclude));
      } else {
        return Error(reason::kShapeMismatch, "exclude has ", exclude.rows(),
                     " rows, but needs one for each of the ", queries_->size(),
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
  absl::StatusOr<SparseRows> ToCut(const char* field, const Source& source) {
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
    ASSIGN_OR_RETURN(SparseRows rows, Prefixed(absl::StrCat(field, "."), SparseRows::From(array)));
    if (array.shape.size() == 2) RETURN_IF_ERROR(NoteRowLabels(array.row_labels));
    return rows;
  }

  // Compares them as the server would, since the parts have none. SparseRows has checked them.
  absl::Status NoteRowLabels(const std::optional<Labels>& labels) {
    if (!labels) return absl::OkStatus();
    if (!row_labels_) row_labels_ = labels;
    if (row_labels_ == labels) return absl::OkStatus();
    return Error(reason::kShapeMismatch,
                 "the rows of exclude have other labels than those of queries, or another order");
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
    const int64_t most = std::min(most_queries_, queries_->size() - first);
    Run run = {first, 0};
    for (int64_t bytes = 0; run.count < most; ++run.count) {
      bytes += queries_->BytesOf(run.end()) + (exclude_ ? exclude_->BytesOf(run.end()) : 0);
      if (bytes > room_ && run.count > 0) break;
    }
    return run;
  }

  SearchTerms TermsOf(Run run) const {
    SearchTerms part = terms_;
    part.queries = queries_->Cut(run);
    if (exclude_) part.exclude = exclude_->Cut(run);
    return part;
  }

  int64_t OwnBytes(const SearchTerms& part) const {
    return InlineBytes(part.queries) + (exclude_ ? InlineBytes(part.exclude) : 0);
  }

  // The hits of one query fit in the smallest message that a server can be set to.
  absl::StatusOr<SearchReply> ByName(SearchTerms& part, const absl::Status& refusal) {
    // These names go with the part, so that they do not pile up.
    Temporaries temporaries(session_, deadline_);
    temporaries.NoteTooLarge(refusal);
    RETURN_IF_ERROR(temporaries.Put(part.queries));
    if (exclude_) RETURN_IF_ERROR(temporaries.Put(*part.exclude));
    ASSIGN_OR_RETURN(SearchReply reply, SearchInOneMessage(session_, part, deadline_));
    ASSIGN_OR_RETURN(reply.result.hits, CheckedHits(reply.result.hits, 1));
    return reply;
  }

  Session& session_;
  SearchTerms terms_;
  const absl::Time deadline_;
  Temporaries& temporaries_;

  std::optional<SparseRows> queries_;
  std::optional<SparseRows> exclude_;  // Only if it has a row for each query.
  std::optional<Labels> row_labels_;
  int64_t most_queries_ = 1;  // Of a part.
  int64_t room_ = 0;          // In a request, for the rows of those two.
};

}  // namespace

absl::StatusOr<SearchReply> SearchInOneMessage(Session& session, SearchTerms& terms,
                                               absl::Time deadline) {
  v1::TopKResponse response;
  ASSIGN_OR_RETURN(
      const auto payloads,
      session.Send(SearchTerms::kMethod, terms.Request(session.server.max_message_bytes), response,
                   deadline, IntentOf(terms)));
  const std::vector<Buffer> gathered = GatherPayloads(payloads);
  ASSIGN_OR_RETURN(Array decoded, Decode(response.hits(), gathered));
  std::optional<int64_t> queries;
  if (const auto* sent = std::get_if<Array>(&terms.queries)) queries = RowCount(Outline::Of(*sent));
  TopKResult result = {.info = Decode(response.info())};
  ASSIGN_OR_RETURN(result.hits, CheckedHits(std::move(decoded), queries));
  if (response.has_labels()) {
    ASSIGN_OR_RETURN(result.hit_labels,
                     Decode(response.labels(), gathered, result.hits.values.size()));
  }
  return SearchReply{std::move(result), response.labels_too_large()};
}

absl::StatusOr<SearchReply> SearchInParts(Session& session, SearchTerms terms,
                                          Temporaries& temporaries) {
  return SplitSearch(session, std::move(terms), temporaries).Fetch();
}

}  // namespace sparsewire
