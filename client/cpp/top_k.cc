#include "client/cpp/top_k.h"

#include <utility>

#include "client/cpp/by_name.h"
#include "client/cpp/result_labels.h"
#include "client/cpp/split_search.h"

namespace sparsewire {

absl::StatusOr<TopKResult> FetchHits(Session& session, const Search& search,
                                     const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(SearchTerms terms, SearchTerms::Of(session, search, deadlines.message));
  absl::StatusOr<SearchReply> reply = SearchInOneMessage(session, terms, deadlines.message);
  if (Temporaries temporaries(session, deadlines.transfer);
      temporaries.NoteTooLarge(reply.status())) {
    reply = SearchInParts(session, std::move(terms), temporaries);
  }
  RETURN_IF_ERROR(reply.status());
  TopKResult result = std::move(reply->result);
  // The version of a temporary name means nothing to the caller.
  if (std::holds_alternative<Array>(search.a)) result.info.version.clear();
  if (!reply->labels_too_large) return result;
  ASSIGN_OR_RETURN(const VersionLabels all,
                   LabelsOf(session, search.a, result.info, deadlines.transfer));
  ASSIGN_OR_RETURN(result.hit_labels, LabelsOfIds(search.op == Op::kNone ? all.columns : all.rows,
                                                  result.hits.column_indices));
  return result;
}

absl::StatusOr<TopKResult> FetchHits(Session& session, const Matrix& a, WeightedRows queries,
                                     const TopKOptions& options) {
  const bool excludes_twice = !options.exclude.empty() && options.exclude_labels;
  if (excludes_twice || (options.allow && options.allow_labels)) {
    const char* field = excludes_twice ? "exclude" : "allow";
    return Error(reason::kInvalidField, field, " and ", field, "_labels are both set; give one");
  }
  Search search = {.a = a,
                   .op = options.op,
                   .queries = std::move(queries),
                   .k = options.k,
                   .allow = options.allow,
                   .min_score = options.min_score,
                   .skip_unknown = options.skip_unknown,
                   .omit_labels = options.omit_labels};
  if (!options.exclude.empty()) search.exclude = options.exclude;
  if (options.exclude_labels) search.exclude = *options.exclude_labels;
  if (options.allow_labels) search.allow = *options.allow_labels;
  return FetchHits(session, search, {options.timeout});
}

absl::StatusOr<StoredVersion> StoreHits(Session& session, absl::string_view name,
                                        const Search& search, const StoreOptions& options) {
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  ASSIGN_OR_RETURN(SearchTerms terms, SearchTerms::Of(session, search, temporaries.deadline()));
  ASSIGN_OR_RETURN(const auto response, StoreAs(session, terms, destination, temporaries));
  return Decode(response.stored());
}

}  // namespace sparsewire
