#include "client/cpp/search_terms.h"

#include <span>
#include <utility>

#include "client/cpp/pinning.h"
#include "proto/array_codec.h"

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

}  // namespace

absl::StatusOr<SearchTerms> SearchTerms::Of(Session& session, const Search& search,
                                            absl::Time deadline) {
  if (search.k < 1)
    return Error(reason::kInvalidField, "k is ", search.k, ", but must be at least 1");
  SearchTerms terms = {.op = search.op,
                       .k = search.k,
                       .min_score = search.min_score,
                       .skip_unknown = search.skip_unknown,
                       .omit_labels = search.omit_labels};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", search.a));
  const auto lists_ids = [](const std::optional<IdSets>& sets) {
    return sets &&
           (std::holds_alternative<IdList>(*sets) || std::holds_alternative<IdLists>(*sets));
  };
  Outline a;
  if (std::holds_alternative<ByLabel>(search.queries) || lists_ids(search.exclude) ||
      lists_ids(search.allow)) {
    ASSIGN_OR_RETURN(a, PinSource(session, terms.a, deadline));
  }
  const DType scores = a.dtype == DType::kF64 ? DType::kF64 : DType::kF32;
  ASSIGN_OR_RETURN(terms.queries, RowsSourceOf("queries", search.queries, scores));
  const auto source_of = [&](const char* field, const IdSets& sets) -> absl::StatusOr<Source> {
    if (const auto* array = std::get_if<Array>(&sets)) return SourceOf(field, *array);
    if (const auto* matrix = std::get_if<Matrix>(&sets)) return SourceOf(field, *matrix);
    if (const auto* lists = std::get_if<ByLabel>(&sets))
      return RowsSourceOf(field, *lists, DType::kF64);
    const int64_t columns = a.matrix().After(search.op).columns;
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

std::vector<Source*> SearchTerms::sources() {
  return SourcesOf({&a, &queries}, {&exclude, &allow});
}

absl::StatusOr<absl::Cord> SearchTerms::Request(int64_t limit,
                                                const v1::Destination* store_as) const {
  v1::TopKRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("queries", queries, request.mutable_queries()));
  if (exclude) RETURN_IF_ERROR(operands.Write("exclude", *exclude, request.mutable_exclude()));
  if (allow) RETURN_IF_ERROR(operands.Write("allow", *allow, request.mutable_allow()));
  request.set_op(EncodeOp(op));
  request.set_k(k);
  if (min_score) request.set_min_score(*min_score);
  request.set_skip_unknown(skip_unknown);
  request.set_omit_labels(omit_labels);
  return operands.Finish(request, store_as);
}

}  // namespace sparsewire
