#include "core/io/edge_list.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/error.h"
#include "core/io/edge_list_layout.h"
#include "core/io/labelled_edges.h"
#include "core/io/table.h"
#include "core/io/triplets.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

// Among fewer numbers than this, gaps are taken for empty rows and columns.
constexpr int64_t kFewestSparseIds = 1000;

absl::Status CheckOptions(const ReadOptions& options) {
  if (options.first_index != 0 && options.first_index != 1) {
    return Error(reason::kInvalidField, "the first index is ", options.first_index,
                 ", but must be 0 or 1");
  }
  if ((options.nodes == Nodes::kLabels || options.nodes == Nodes::kBipartite) &&
      (options.first_index != 0 || !options.shape.empty())) {
    return Error(reason::kInvalidField, "with --nodes ", NameOf(options.nodes),
                 ", nodes are not positions, so there is no first index or shape to state");
  }
  if (options.separator && std::ranges::count(kSeparators, *options.separator) == 0) {
    return Error(reason::kInvalidField, "the separator is ", Quoted({&*options.separator, 1}),
                 ", but must be a tab, a semicolon, a comma, a bar or a space");
  }
  std::vector<int> columns = options.edge_columns;
  std::ranges::sort(columns);
  if (columns.empty() || (columns.size() >= 2 && columns.size() <= 3 && columns[0] >= 1 &&
                          std::ranges::adjacent_find(columns) == columns.end())) {
    return absl::OkStatus();
  }
  return Error(reason::kInvalidField, "the edge columns are ",
               absl::StrJoin(options.edge_columns, ","),
               ", but must be two or three different ones, counted from 1");
}

absl::Status ParseNode(absl::string_view cell, const char* role, int first_index, int64_t extent,
                       int32_t& index) {
  const std::optional<int64_t> number = IntegerIn(cell);
  if (number && *number >= first_index && *number - first_index < extent) {
    index = static_cast<int32_t>(*number - first_index);
    return absl::OkStatus();
  }
  const char* hint = "";
  if (number == 0 && first_index == 1) hint = "; if nodes count from 0, the first index must be 0";
  if (number == extent && first_index == 0)
    hint = "; if nodes count from 1, so must the first index";
  if (number ? *number < 0 : !cell.empty()) {
    hint = "; if nodes have names, give --nodes labels";
  }
  return Error(reason::kInvalidFile, "expected a ", role, " node from ", first_index, " to ",
               extent - 1 + first_index, ButFound(cell), hint,
               RealIn(cell) && number.value_or(-1) < 0 ? kTableHint : "");
}

bool IsLongId(absl::string_view cell) {
  if (const std::optional<int64_t> number = IntegerIn(cell)) return *number >= kMaxExtent;
  return !cell.empty() && std::ranges::all_of(cell, absl::ascii_isdigit);
}

absl::StatusOr<Array> ReadPositions(TextReader& text, const EdgeListLayout& layout, int first_index,
                                    DType dtype) {
  const std::vector<int64_t> shape =
      layout.shape.empty() ? std::vector{kMaxExtent, kMaxExtent} : layout.shape;
  RETURN_IF_ERROR(CheckOutline({.format = Format::kCoo, .shape = shape}));
  const auto parse_node = [&](absl::string_view cell, const char* role, int64_t extent,
                              int32_t& index) {
    absl::Status parsed = ParseNode(cell, role, first_index, extent, index);
    if (parsed.ok() || layout.nodes != Nodes::kAuto || !IsLongId(cell)) return parsed;
    index = kMaxExtent - 1;  // It lies as far from the others, so all will be read as labels.
    return absl::OkStatus();
  };
  Triplets edges(dtype, 0);
  const auto parse = [&](int64_t at, absl::string_view line) -> absl::Status {
    const Cells cells(line, layout.separator);
    RETURN_IF_ERROR(
        parse_node(cells[layout.columns.source], "source", shape[0], edges.rows.As<int32_t>()[at]));
    RETURN_IF_ERROR(parse_node(cells[layout.columns.target], "target", shape[1],
                               edges.columns.As<int32_t>()[at]));
    ASSIGN_OR_RETURN(const double weight, layout.columns.WeightOf(line, cells));
    return edges.values.Set(at, weight);
  };
  const auto reserve = [&](int64_t count, int64_t filled) { edges.Reserve(count, filled); };
  ASSIGN_OR_RETURN(const int64_t count, text.ParseRecords(HasCells, parse, reserve));
  if (count == 0 && layout.shape.empty()) {
    return text.AtLine(Error(reason::kInvalidFile, kNoEdge));
  }
  return edges.ToArray(shape[0], shape[1], count);
}

int64_t LeastOrder(const Array& coo) {
  return 1 + int64_t{std::max(std::ranges::max(coo.row_indices.As<int32_t>()),
                              std::ranges::max(coo.column_indices.As<int32_t>()))};
}

// Nothing if the nodes were to be told by their numbers, and those turn out to be labels.
absl::StatusOr<std::optional<Array>> ReadOnce(InputFile& file, const ReadOptions& options,
                                              bool numbers_are_labels) {
  TextReader text(file);
  ASSIGN_OR_RETURN(const bool says_table, StartsAsTable(text));
  if (options.table || says_table) return ReadTable(text, options);
  const std::string name = absl::AsciiStrToLower(file.path().filename().native());
  ASSIGN_OR_RETURN(const EdgeListLayout layout, ReadEdgeListLayout(text, options, name));
  const DType dtype = options.dtype.value_or(DType::kF64);
  if (numbers_are_labels || layout.nodes == Nodes::kLabels || layout.nodes == Nodes::kBipartite) {
    return ReadLabelledEdges(text, layout, dtype);
  }
  ASSIGN_OR_RETURN(Array coo, ReadPositions(text, layout, options.first_index, dtype));
  if (!layout.shape.empty()) return coo;
  const std::optional<int64_t> order =
      layout.nodes == Nodes::kAuto ? OrderImpliedBy(coo) : LeastOrder(coo);
  if (!order) return std::nullopt;
  coo.shape = {*order, *order};
  return coo;
}

}  // namespace

std::optional<int64_t> OrderImpliedBy(const Array& coo) {
  const int64_t order = LeastOrder(coo);
  if (order <= kFewestSparseIds) return order;
  if (order == kMaxExtent || order > 4 * coo.values.size()) return std::nullopt;
  std::vector<bool> used(order);
  int64_t missing = DivideUp(order, 2);
  for (const Elements& nodes : {coo.row_indices, coo.column_indices}) {
    for (const int32_t node : nodes.As<int32_t>()) {
      if (used[node]) continue;
      used[node] = true;
      if (--missing == 0) return order;
    }
  }
  return std::nullopt;
}

absl::StatusOr<Array> ReadEdgeList(InputFile& file, const ReadOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  ASSIGN_OR_RETURN(std::optional<Array> coo, ReadOnce(file, options, /*numbers_are_labels=*/false));
  if (!coo) {
    // Labels keep their spelling, which the first reading has lost.
    ASSIGN_OR_RETURN(InputFile again, InputFile::Open(file.path()));
    again.ReportTo(options.progress);
    ASSIGN_OR_RETURN(coo, ReadOnce(again, options, /*numbers_are_labels=*/true));
  }
  return std::move(coo).value_or(Array());
}

}  // namespace sparsewire
