#include "core/io/edge_list.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/error.h"
#include "core/io/edge_list_layout.h"
#include "core/io/text_writer.h"
#include "core/io/triplets.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Weights = EdgeListLayout::Weights;

absl::Status CheckOptions(const ReadOptions& options) {
  if (options.first_index != 0 && options.first_index != 1) {
    return Error(reason::kInvalidField, "the first index is ", options.first_index,
                 ", but must be 0 or 1");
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

std::string Found(absl::string_view cell) {
  return cell.empty() ? ", but found nothing" : ", but found " + Quoted(cell);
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
  if (std::ranges::any_of(cell, absl::ascii_isalpha)) hint = "; nodes cannot have names";
  return Error(reason::kInvalidFile, "expected a ", role, " node from ", first_index, " to ",
               extent - 1 + first_index, Found(cell), hint);
}

absl::StatusOr<double> ParseWeight(absl::string_view cell) {
  if (const std::optional<double> number = RealIn(cell)) return *number;
  if (const std::optional<double> number = RealWithCommaIn(cell)) return *number;
  return Error(reason::kInvalidFile, "expected a weight", Found(cell),
               absl::StrContains(cell, ',')
                   ? "; a comma may mark decimals or thousands, so write the number without one"
                   : "; if that column holds no weights, give the edge columns");
}

// As in NetworkX, an edge without the attribute weighs 1.
absl::StatusOr<double> ParseWeightAttribute(absl::string_view line) {
  constexpr absl::string_view kKey = "'weight':";
  const size_t key = line.find(kKey);
  if (key == absl::string_view::npos) return 1;
  const absl::string_view rest = line.substr(key + kKey.size());
  return ParseWeight(absl::StripAsciiWhitespace(rest.substr(0, rest.find_first_of(",}"))));
}

absl::StatusOr<double> WeightOf(absl::string_view line, const Cells& cells,
                                const EdgeListLayout& layout) {
  const absl::string_view cell = cells[layout.weight];
  if (layout.weights == Weights::kAttributes && absl::StartsWith(cell, "{")) {
    return ParseWeightAttribute(line);
  }
  if (cells.size() > layout.width) {
    return Error(reason::kInvalidFile, "the line has ", cells.size(),
                 " columns, but the header has ", layout.width,
                 "; to say which are which, give the edge columns");
  }
  if (layout.weights == Weights::kNone) return 1;
  if (layout.weights != Weights::kNoneSoFar) return ParseWeight(cell);
  if (cell.empty() || !(RealIn(cell) || RealWithCommaIn(cell))) return 1;
  return Error(reason::kInvalidFile, "column ", layout.weight + 1, " holds ", Quoted(cell),
               ", but the first edge has no weight there; give every edge one, or give the edge "
               "columns");
}

int64_t LeastOrder(const Array& coo) {
  return 1 + int64_t{std::max(std::ranges::max(coo.row_indices.As<int32_t>()),
                              std::ranges::max(coo.column_indices.As<int32_t>()))};
}

bool EdgesImplyShape(const CanonicalCsr& matrix) {
  if (matrix.entries() == 0 || matrix.rows() != matrix.columns()) return false;
  const int64_t last = matrix.rows() - 1;
  return matrix.offsets()[last] < matrix.entries() ||
         std::ranges::max(matrix.column_indices()) == last;
}

}  // namespace

absl::StatusOr<Array> ReadEdgeList(InputFile& file, const ReadOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  TextReader text(file);
  ASSIGN_OR_RETURN(const EdgeListLayout layout, ReadEdgeListLayout(text, options.edge_columns));
  std::vector<int64_t> shape = options.shape.empty() ? layout.shape : options.shape;
  const bool stated = !shape.empty();
  if (!stated) shape = {kMaxExtent, kMaxExtent};
  RETURN_IF_ERROR(CheckOutline({.format = Format::kCoo, .shape = shape}));

  Triplets edges(options.dtype.value_or(DType::kF64), 0);
  const auto parse = [&](int64_t at, absl::string_view line) -> absl::Status {
    const Cells cells(line, layout.separator);
    RETURN_IF_ERROR(ParseNode(cells[layout.source], "source", options.first_index, shape[0],
                              edges.rows.As<int32_t>()[at]));
    RETURN_IF_ERROR(ParseNode(cells[layout.target], "target", options.first_index, shape[1],
                              edges.columns.As<int32_t>()[at]));
    ASSIGN_OR_RETURN(const double weight, WeightOf(line, cells, layout));
    return edges.values.Set(at, weight);
  };
  const auto reserve = [&](int64_t count, int64_t filled) { edges.Reserve(count, filled); };
  ASSIGN_OR_RETURN(const int64_t count, text.ParseRecords(HasCells, parse, reserve));
  if (count == 0 && !stated) {
    return text.AtLine(Error(reason::kInvalidFile, "the file ends before its first edge"));
  }
  Array array = edges.ToArray(shape[0], shape[1], count);
  if (!stated) array.shape.assign(2, LeastOrder(array));
  return array;
}

absl::Status WriteEdgeList(const Array& sparse, char separator, ByteSink sink) {
  if (IsComplex(sparse.dtype())) {
    return Error(reason::kDTypeMismatch,
                 "an edge list has no complex weights; write .mtx, .npz or .safetensors");
  }
  ASSIGN_OR_RETURN(const CanonicalCsr matrix, CanonicalCsr::From(sparse));
  if (!EdgesImplyShape(matrix)) {
    RETURN_IF_ERROR(sink(absl::StrCat(kShapeComment, " ", ShapeText(sparse.shape), "\n")));
  }
  if (separator != kBlanks && matrix.entries() > 0) {
    RETURN_IF_ERROR(sink(absl::StrJoin({"source", "target", "weight\n"}, {&separator, 1})));
  }
  return WriteEntryLines(matrix, /*first_index=*/0, separator, sink);
}

}  // namespace sparsewire
