#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/canonical.h"
#include "core/convert.h"
#include "core/error.h"
#include "core/io/edge_list.h"
#include "core/io/edge_list_layout.h"
#include "core/io/node_names.h"
#include "core/io/text_writer.h"

namespace sparsewire {
namespace {

absl::StatusOr<bool> EdgesImplyShape(const CanonicalCsr& matrix) {
  if (matrix.entries() == 0 || matrix.rows() != matrix.columns()) return false;
  ASSIGN_OR_RETURN(const Array coo, Convert(matrix, {.format = Format::kCoo}));
  return OrderImpliedBy(coo) == matrix.rows();
}

// Each label as a cell. Empty if there are none.
absl::StatusOr<std::vector<std::string>> CellsOf(const std::optional<LabelIndex>& index) {
  std::vector<std::string> cells;
  for (int64_t at = 0; index && at < index->labels().size(); ++at) {
    std::string cell = index->labels().ToString(at);
    if (cell.empty() || absl::StripAsciiWhitespace(cell) != cell ||
        cell.find_first_of("\r\n") != std::string::npos) {
      return Error(reason::kInvalidField, "an edge list cannot hold the label ", Quoted(cell),
                   ", which is empty, has blanks around it, or is not one line");
    }
    const bool is_plain = std::ranges::none_of(
        cell, [](char c) { return absl::ascii_isspace(c) || absl::StrContains(",;|\"#%{", c); });
    cells.push_back(is_plain ? std::move(cell) : InQuotes(cell));
  }
  return cells;
}

}  // namespace

absl::Status WriteEdgeList(const Array& sparse, char separator, ByteSink sink) {
  if (IsComplex(sparse.dtype())) {
    return Error(reason::kDTypeMismatch,
                 "an edge list has no complex weights; write .mtx, .npz or .safetensors");
  }
  ASSIGN_OR_RETURN(const CanonicalCsr matrix, CanonicalCsr::From(sparse));
  ASSIGN_OR_RETURN(const AxisLabels labels, AxisLabels::Of(sparse));
  NodeCells nodes;
  ASSIGN_OR_RETURN(nodes.rows, CellsOf(labels.rows));
  ASSIGN_OR_RETURN(nodes.columns, CellsOf(labels.columns));
  if (labels.rows || labels.columns) {
    const bool one_set = labels.rows && labels.columns && labels.rows->IsSameAs(*labels.columns);
    RETURN_IF_ERROR(sink(absl::StrCat(kNodesComment, " ",
                                      NameOf(one_set ? Nodes::kLabels : Nodes::kBipartite), "\n")));
  } else {
    ASSIGN_OR_RETURN(const bool implied, EdgesImplyShape(matrix));
    if (!implied)
      RETURN_IF_ERROR(sink(absl::StrCat(kShapeComment, " ", ShapeText(sparse.shape), "\n")));
  }
  // A first edge from "i" to "j" would pass for a header row.
  if ((separator != kBlanks || labels.rows || labels.columns) && matrix.entries() > 0) {
    RETURN_IF_ERROR(sink(absl::StrJoin({"source", "target", "weight\n"}, {&separator, 1})));
  }
  return WriteEntryLines(matrix, /*first_index=*/0, separator, sink, nodes);
}

}  // namespace sparsewire
