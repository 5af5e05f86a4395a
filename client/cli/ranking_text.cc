#include "client/cli/ranking_text.h"

#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/typography.h"

namespace sparsewire::cli {
namespace {

// Label `at`, or `position` if there are none.
std::string CellOf(const std::optional<Labels>& labels, int64_t at, int64_t position) {
  return labels ? labels->ToString(at) : absl::StrCat(position);
}

char AlignmentOf(const std::optional<Labels>& labels) {
  return labels && labels->kind() == LabelKind::kText ? 'l' : 'r';
}

std::string ScoreText(const Elements& scores, int64_t at) {
  return absl::StrFormat(
      "%.7g", scores.dtype() == DType::kF32 ? scores.As<float>()[at] : scores.As<double>()[at]);
}

}  // namespace

std::string HitsText(const Searched& searched) {
  const Array& hits = searched.result.hits;
  const std::optional<Labels>& labels = searched.result.hit_labels;
  if (hits.values.empty()) return "No hits\n";
  Table table = {{"QUERY", "RANK", labels ? "LABEL" : "ID", "SCORE"}};
  for (int64_t query = 0; query < hits.rows(); ++query) {
    const int64_t first = hits.offsets.IndexAt(query);
    for (int64_t at = first; at < hits.offsets.IndexAt(query + 1); ++at) {
      table.push_back({CellOf(searched.query_labels, query, query), absl::StrCat(at - first + 1),
                       CellOf(labels, at, hits.column_indices.IndexAt(at)),
                       ScoreText(hits.values, at)});
    }
  }
  return TableText(table,
                   std::string{AlignmentOf(searched.query_labels), 'r', AlignmentOf(labels), 'l'});
}

std::string BestNodesText(const Ranked& ranked) {
  if (!ranked.best) return "";
  const auto& [scores, ids] = *ranked.best;
  const int64_t k = ids.shape.back();
  Table table = {{"SET", "RANK", "NODE", "SCORE"}};
  for (int64_t at = 0; at < ids.values.size(); ++at) {
    table.push_back({CellOf(ranked.set_labels, at / k, at / k), absl::StrCat(at % k + 1),
                     CellOf(ranked.best_labels, at, ids.values.IndexAt(at)),
                     ScoreText(scores.values, at)});
  }
  const std::string alignment = {AlignmentOf(ranked.set_labels), 'r',
                                 AlignmentOf(ranked.best_labels), 'l'};
  if (ids.shape.size() == 2) return TableText(table, alignment);
  for (std::vector<std::string>& row : table) row.erase(row.begin());
  return TableText(table, alignment.substr(1));
}

}  // namespace sparsewire::cli
