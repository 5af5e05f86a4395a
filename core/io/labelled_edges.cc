#include "core/io/labelled_edges.h"

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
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
  ASSIGN_OR_RETURN(number, absl::StrContains(cell, "\"\"") ? names.NumberOf(Undoubled(cell))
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

// Cells would otherwise take a name apart in silence.
absl::Status CheckLineOfNames(absl::string_view line, const Cells& cells,
                              const EdgeListLayout& layout) {
  if (!HasCells(line) && !IsQuotedName(line))
    return Error(reason::kInvalidFile, "the line ", kNameOrComment);
  if (line == layout.header.text)
    return Error(reason::kInvalidFile, "the line repeats the header row");
  if (layout.separator == '\t' && !absl::StrContains(line, '\t')) {
    return Error(reason::kInvalidFile, "the line has no tab between its nodes");
  }
  const absl::string_view last = cells[std::max(layout.columns.source, layout.columns.target)];
  if (layout.separator == kBlanks || last.empty() ||
      !absl::StartsWith(absl::StripLeadingAsciiWhitespace(line.substr(last.end() - line.begin())),
                        "#")) {
    return absl::OkStatus();
  }
  return Error(reason::kInvalidFile, "what follows ", Quoted(last),
               " may be a comment or more of that name; put the name in quotes");
}

// The words of a header row are not nodes, and those of an edge mostly are in other edges too.
absl::Status SettleDoubt(const Array& coo, const EdgeListLayout& layout, const NodeNames& sources,
                         const NodeNames& targets) {
  if (layout.doubt == EdgeListLayout::Doubt::kFirstEdge &&
      FirstEdgeStandsAlone(coo, &sources != &targets)) {
    return layout.first_edges.front().Refused(
        "may be a header row, since no other edge has these names; give --header yes or no");
  }
  const Cells header(layout.header.text, layout.separator);
  if (layout.doubt == EdgeListLayout::Doubt::kHeader &&
      (sources.Has(header[layout.columns.source]) || targets.Has(header[layout.columns.target]))) {
    return layout.header.Refused(
        "may be an edge, since others have such a node; give --header yes or no");
  }
  return absl::OkStatus();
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
    const Cells cells(line, layout.separator);
    if (held > 0) RETURN_IF_ERROR(CheckLineOfNames(line, cells, layout));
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
  RETURN_IF_ERROR(SettleDoubt(coo, layout, *sources, *targets));
  return coo;
}

}  // namespace sparsewire
