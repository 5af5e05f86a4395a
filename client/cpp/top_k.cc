#include "client/cpp/top_k.h"

#include <span>
#include <utility>
#include <vector>

#include "client/cpp/by_name.h"
#include "client/cpp/pinning.h"
#include "client/cpp/split_search.h"

namespace sparsewire {
namespace {

// Sparse, so that the size does not grow with the matrix. Only the positions count, and zeros
// cannot overflow where an id is repeated.
absl::StatusOr<Source> RowsOfIds(const char* field, std::span<const IdList> lists,
                                 int64_t columns) {
  std::vector<int64_t> offsets = {0};
  std::vector<int64_t> ids;
  for (const IdList& list : lists) {
    for (const int64_t id : list) {
      if (id >= 0 && id < columns) continue;
      return Error(reason::kIndexOutOfRange, field, " has the id ", id,
                   lists.size() > 1 ? absl::StrCat(" in list ", offsets.size() - 1) : "",
                   ", but there are ", columns, " ids, counted from 0");
    }
    ids.insert(ids.end(), list.begin(), list.end());
    offsets.push_back(std::ssize(ids));
  }
  std::vector<int8_t> zeros(ids.size());
  return CsrArray(std::ssize(lists), columns, Elements::Own(std::move(offsets)),
                  Elements::Own(std::move(ids)), Elements::Own(std::move(zeros)));
}

// Lists take their width from the matrix, which is then pinned.
absl::StatusOr<SearchTerms> TermsOf(Session& session, const Search& search, absl::Time deadline) {
  // The server's TOO_LARGE for k would be taken for a call to split.
  if (search.k < 1 || search.k > kMostHitsOfAQuery) {
    return Error(search.k < 1 ? reason::kInvalidField : reason::kTooLarge, "k is ", search.k,
                 ", but must be from 1 to ", kMostHitsOfAQuery);
  }
  SearchTerms terms = {.op = search.op, .k = search.k, .min_score = search.min_score};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", search.a));
  ASSIGN_OR_RETURN(terms.queries, SourceOf("queries", search.queries));
  std::optional<Outline> a;
  const auto source_of = [&](const char* field, const IdSets& sets) -> absl::StatusOr<Source> {
    if (const auto* array = std::get_if<Array>(&sets)) return SourceOf(field, *array);
    if (const auto* matrix = std::get_if<Matrix>(&sets)) return SourceOf(field, *matrix);
    if (!a) {
      ASSIGN_OR_RETURN(a, PinSource(session, terms.a, deadline));
    }
    const int64_t columns = a->matrix().After(search.op).columns;
    if (const auto* list = std::get_if<IdList>(&sets)) return RowsOfIds(field, {list, 1}, columns);
    return RowsOfIds(field, std::get<IdLists>(sets), columns);
  };
  if (search.exclude) {
    ASSIGN_OR_RETURN(terms.exclude, source_of("exclude", *search.exclude));
  }
  if (search.allow) {
    ASSIGN_OR_RETURN(terms.allow, source_of("allow", *search.allow));
  }
  return terms;
}

}  // namespace

absl::StatusOr<TopKResult> FetchHits(Session& session, const Search& search,
                                     const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(SearchTerms terms, TermsOf(session, search, deadlines.message));
  absl::StatusOr<TopKResult> whole = SearchInOneMessage(session, terms, deadlines.message);
  if (!IsTooLarge(whole.status())) return whole;
  ASSIGN_OR_RETURN(TopKResult result, SearchInParts(session, std::move(terms), deadlines.transfer));
  // The version of a temporary name means nothing to the caller.
  if (std::holds_alternative<Array>(search.a)) result.info.version.clear();
  return result;
}

absl::StatusOr<std::string> StoreHits(Session& session, absl::string_view name,
                                      const Search& search, const StoreOptions& options) {
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  ASSIGN_OR_RETURN(SearchTerms terms, TermsOf(session, search, temporaries.deadline()));
  ASSIGN_OR_RETURN(const auto response, StoreAs(session, terms, destination, temporaries));
  return response.stored().version().version();
}

}  // namespace sparsewire
