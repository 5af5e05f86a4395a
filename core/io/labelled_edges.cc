#include "core/io/labelled_edges.h"

#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/error.h"
#include "core/io/named_edges_layout.h"
#include "core/io/node_names.h"
#include "core/io/triplets.h"

namespace sparsewire {
namespace {

absl::Status ParseName(absl::string_view cell, const char* role, NodeNames& names,
                       int32_t& number) {
  if (cell.empty())
    return Error(reason::kInvalidFile, "expected a ", role, " node", ButFound(cell));
  if (cell.front() == '"' && std::ranges::count(cell, '"') % 2 != 0) {
    return Error(reason::kInvalidFile, "the quote that opens ", Quoted(cell),
                 " is not closed on this line");
  }
  ASSIGN_OR_RETURN(number, absl::StrContains(cell, "\"\"")
                               ? names.NumberOf(absl::StrReplaceAll(cell, {{"\"\"", "\""}}))
                               : names.NumberOf(cell));
  return absl::OkStatus();
}

bool MayBeEdge(absl::string_view line) {
  return HasCells(line) || MayBeName(line) || IsQuotedName(line);
}

// As the words of a header row would.
bool FirstEdgeStandsAlone(const Array& coo, bool bipartite) {
  const std::span<const int32_t> rows = coo.row_indices.As<int32_t>();
  const std::span<const int32_t> columns = coo.column_indices.As<int32_t>();
  const auto recurs = [](std::span<const int32_t> nodes, int32_t node) {
    return std::ranges::find(nodes.subspan(1), node) != nodes.end();
  };
  return !recurs(rows, rows[0]) && !recurs(columns, columns[0]) &&
         (bipartite || (!recurs(rows, columns[0]) && !recurs(columns, rows[0])));
}

}  // namespace

absl::StatusOr<Array> ReadLabelledEdges(TextReader& text, const EdgeListLayout& layout,
                                        DType dtype) {
  const bool bipartite = layout.nodes == Nodes::kBipartite;
  const auto sources = std::make_shared<NodeNames>();
  const auto targets = bipartite ? std::make_shared<NodeNames>() : sources;
  const int64_t held = std::ssize(layout.first_edges);
  Triplets edges(dtype, held);
  const auto parse = [&](int64_t at, absl::string_view line) -> absl::Status {
    if (!HasCells(line) && !IsQuotedName(line)) {
      return Error(reason::kInvalidFile, "the line ", kNameOrComment);
    }
    const Cells cells(line, layout.separator);
    RETURN_IF_ERROR(
        ParseName(cells[layout.columns.source], "source", *sources, edges.rows.As<int32_t>()[at]));
    RETURN_IF_ERROR(ParseName(cells[layout.columns.target], "target", *targets,
                              edges.columns.As<int32_t>()[at]));
    ASSIGN_OR_RETURN(const double weight, layout.columns.WeightOf(line, cells));
    return edges.values.Set(at, weight);
  };
  for (int64_t at = 0; const TextLine& line : layout.first_edges) {
    RETURN_IF_ERROR(Prefixed(absl::StrCat("line ", line.number, ": "), parse(at++, line.text)));
  }
  ASSIGN_OR_RETURN(
      const int64_t rest,
      text.ParseRecords(
          layout.first_edges.empty() ? HasCells : MayBeEdge,
          [&](int64_t at, absl::string_view line) { return parse(held + at, line); },
          [&](int64_t count, int64_t filled) { edges.Reserve(held + count, held + filled); }));
  if (held + rest == 0) return text.AtLine(Error(reason::kInvalidFile, kNoEdge));

  const std::span<int32_t> rows = edges.rows.As<int32_t>().first(held + rest);
  const std::span<int32_t> columns = edges.columns.As<int32_t>().first(held + rest);
  const Labels row_labels = bipartite ? sources->Finish({rows}) : sources->Finish({rows, columns});
  const Labels column_labels = bipartite ? targets->Finish({columns}) : row_labels;
  Array coo = edges.ToArray(row_labels.size(), column_labels.size(), held + rest);
  coo.row_labels = row_labels;
  coo.column_labels = column_labels;
  if (layout.may_have_header && FirstEdgeStandsAlone(coo, bipartite)) {
    return layout.first_edges.front().Refused(
        "may be a header row, since no other edge has these names; give --header yes or no");
  }
  return coo;
}

}  // namespace sparsewire
