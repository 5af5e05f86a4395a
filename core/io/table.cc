#include "core/io/table.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/cast.h"
#include "core/dense.h"
#include "core/error.h"
#include "core/io/table_layout.h"
#include "core/io/text_writer.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

// A number and its separator take up to 25 bytes, and a TextReader takes lines of 2 MiB.
constexpr int64_t kMostWrittenColumns = 80'000;

// The numbers of a table, and how they were spelled.
struct Body {
  std::vector<double> values;
  int64_t rows = 0;
  int64_t first_index = 0;
  bool first_column_counts = true;    // It is 0, 1, 2 and so on.
  bool second_row_has_reals = false;  // And no integers.
  bool all_like_decimals = true;      // Each row is as "1,5".
  std::optional<TextLine> empty_row;  // The first of only separators that has a row below it.
};

bool IsLikeDecimal(absl::string_view line) {
  const Cells cells(line, ';');
  const absl::string_view cell = cells[0];
  const size_t comma = cell.find(',');
  if (comma == absl::string_view::npos) return false;
  std::string with_point(cell);
  with_point[comma] = '.';
  return RealIn(with_point).has_value();
}

// As pandas writes a row of NaN, and a spreadsheet a gap.
bool IsEmptyRow(absl::string_view line, char separator) {
  return separator != kBlanks && absl::StrContains(line, separator) &&
         Cells(line, separator).size() == 0;
}

const char* HintFor(absl::string_view cell) {
  if (absl::EndsWith(cell, "j") || absl::EndsWith(cell, "j)")) {
    return "; a table has no complex values, so save them as .npy";
  }
  return absl::StrContains(cell, ',')
             ? "; a comma may mark decimals or thousands, so write the number without one"
             : "";
}

absl::StatusOr<double> ParseValue(const Cells& cells, int column) {
  const absl::string_view cell = cells[column];
  if (const std::optional<double> number = RealIn(cell)) return *number;
  if (const std::optional<double> number = RealWithCommaIn(cell)) return *number;
  return Error(reason::kInvalidFile, "expected a real number in column ", column + 1,
               ButFound(cell), HintFor(cell));
}

// To drop any other index would hide that the rows were sorted, filtered or named.
absl::Status CheckIndex(absl::string_view cell, Body& body) {
  if (body.rows == 0 && IntegerIn(cell) == 1) body.first_index = 1;
  if (IntegerIn(cell) == body.first_index + body.rows) return absl::OkStatus();
  return Error(reason::kInvalidFile, "expected the index ", body.first_index + body.rows,
               ButFound(cell), "; rows go by position, so put them in order, or save no index");
}

absl::Status AddRow(const Cells& cells, const TableLayout& layout, Body& body) {
  if (cells.size() > layout.width) {
    return Error(reason::kInvalidFile, "the line has ", cells.size(),
                 " columns, but the first row has ", layout.width);
  }
  if (layout.has_index) RETURN_IF_ERROR(CheckIndex(cells[0], body));
  if (body.rows == 1) body.second_row_has_reals = true;
  for (int column = layout.has_index ? 1 : 0; column < layout.width; ++column) {
    ASSIGN_OR_RETURN(body.values.emplace_back(), ParseValue(cells, column));
    if (body.rows == 1 && !IsSpelledAsReal(cells[column])) body.second_row_has_reals = false;
  }
  body.first_column_counts = body.first_column_counts && cells[0] == absl::StrCat(body.rows);
  ++body.rows;
  return absl::OkStatus();
}

absl::StatusOr<Body> ReadBody(TextReader& text, const TableLayout& layout) {
  Body body;
  std::optional<TextLine> empty_row;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) return body;
    if (!IsTableRow(*line)) {
      if (!empty_row && IsEmptyRow(*line, layout.separator)) {
        empty_row = {text.lines_read(), std::string(*line)};
      }
      continue;
    }
    if (!body.empty_row) body.empty_row = empty_row;
    body.all_like_decimals = body.all_like_decimals && IsLikeDecimal(*line);
    const absl::Status added = AddRow(Cells(*line, layout.separator), layout, body);
    if (!added.ok()) return text.AtLine(added);
  }
}

bool FirstRowCounts(const TableLayout& layout) {
  const Cells cells(layout.first_row.text, layout.separator);
  for (int column = 0; column < cells.size(); ++column) {
    if (cells[column] != absl::StrCat(column)) return false;
  }
  return true;
}

// A line that was skipped may have been a faulty row, unless the rest are just enough.
absl::Status CheckSkipped(const TableLayout& layout, const ReadOptions& options, const Body& body) {
  if (layout.has_index || options.wanted_rows == body.rows) return absl::OkStatus();
  if (layout.doubtful_header) {
    return layout.doubtful_header->Refused(
        "may be a faulty value; if it is a title or a header, start it with #");
  }
  if (!body.empty_row) return absl::OkStatus();
  return body.empty_row->Refused("may be a row of missing values; fill it in, or remove it");
}

absl::Status CheckCommas(const TableLayout& layout, const ReadOptions& options, const Body& body) {
  const bool is_wanted_vector = body.rows == 1 && options.wanted_rows == 2;
  if (layout.separator != ',' || !body.all_like_decimals || layout.has_header ||
      options.separator || is_wanted_vector) {
    return absl::OkStatus();
  }
  return layout.first_row.Refused(
      "may be one number or two, as may every row; if a comma marks decimals, write a point, and "
      "if it parts columns, end the first value in .0; put and convert also take --separator "
      "semicolon or comma");
}

// Unless told otherwise, pandas numbers the rows and the columns from 0, and writes those numbers.
absl::Status SettleNumbering(const TableLayout& layout, const ReadOptions& options, Body& body) {
  if (layout.has_index || body.rows < 2) return absl::OkStatus();
  if (layout.width > 1 && body.first_column_counts) {
    return layout.first_row.Refused(
        "starts a column of 0, 1 and so on, which may be values or an index; save it with "
        "index=False, or if they are values, write the first as 0.0");
  }
  if (layout.has_header || options.header || !FirstRowCounts(layout) ||
      options.wanted_rows == body.rows) {
    return absl::OkStatus();
  }
  if (options.wanted_rows != body.rows - 1 || !body.second_row_has_reals) {
    return layout.first_row.Refused(
        "may be values or the header that pandas writes; save it with header=False, or if they "
        "are values, write the first as 0.0; put, convert and topk also take --header yes or no");
  }
  body.values.erase(body.values.begin(), body.values.begin() + layout.width);
  --body.rows;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> ShapeOf(const TableLayout& layout, int64_t rows) {
  const int64_t columns = layout.width - (layout.has_index ? 1 : 0);
  if (!layout.shape) {
    if (rows == 0) return Error(reason::kInvalidFile, "the file ends before its first row");
    return rows == 1 || columns == 1 ? std::vector{rows * columns} : std::vector{rows, columns};
  }
  const MatrixShape stated = *layout.shape;
  std::vector<int64_t> shape = {stated.rows, stated.columns};
  if (stated == MatrixShape{rows, columns} ||
      (rows == 0 && (stated.rows == 0 || stated.columns == 0))) {
    return shape;
  }
  return Error(reason::kInvalidFile, "line 1 says that the table is ", ShapeText(shape),
               ", but it is ", ShapeText({rows, columns}));
}

}  // namespace

absl::StatusOr<bool> StartsAsTable(TextReader& text) {
  ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
  if (!line) return false;
  text.PutBack(*line);
  return ShapeAfter(kTableComment, *line).has_value();
}

absl::StatusOr<Array> ReadTable(TextReader& text, const ReadOptions& options) {
  ASSIGN_OR_RETURN(const TableLayout layout, ReadTableLayout(text, options));
  ASSIGN_OR_RETURN(Body body, ReadBody(text, layout));
  if (!layout.shape) {
    RETURN_IF_ERROR(SettleNumbering(layout, options, body));
    RETURN_IF_ERROR(CheckCommas(layout, options, body));
    RETURN_IF_ERROR(CheckSkipped(layout, options, body));
  }
  Array table;
  ASSIGN_OR_RETURN(table.shape, ShapeOf(layout, body.rows));
  ASSIGN_OR_RETURN(table.values,
                   Prefixed("values", CastElements(Elements::Own(std::move(body.values)),
                                                   options.dtype.value_or(DType::kF64))));
  return table;
}

absl::Status WriteTable(const Array& dense, char separator, ByteSink sink) {
  if (IsComplex(dense.dtype())) {
    return Error(reason::kDTypeMismatch,
                 "a table has no complex values; write .npy, .mtx or .safetensors");
  }
  ASSIGN_OR_RETURN(const Dense checked, Dense::From(dense));
  const View matrix = checked.view();
  if (matrix.columns() > kMostWrittenColumns) {
    return Error(reason::kInvalidShape, "a table has at most ", kMostWrittenColumns,
                 " columns, not ", matrix.columns(), "; write .npy, .mtx or .safetensors");
  }
  if (checked.size() == 0 || (matrix.rows() == 1 && matrix.columns() > 1)) {
    RETURN_IF_ERROR(
        sink(absl::StrCat(kTableComment, " ", matrix.rows(), " x ", matrix.columns(), "\n")));
  }
  return WriteRowLines(matrix, separator, sink);
}

}  // namespace sparsewire
