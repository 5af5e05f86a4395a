#include "core/io/edge_list_layout.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Weights = EdgeListLayout::Weights;
using Names = std::span<const absl::string_view>;

// Blanks come last, because they also pad the cells between any of the others.
constexpr std::array kSeparators = {'\t', ';', ',', '|', kBlanks};

// Past this much text, a file is taken to name its nodes, and is refused.
constexpr size_t kMostTextLines = 50;
constexpr size_t kMostTextBytes = 256 * kKiB;

// What header rows call their columns, as NameIn gives it. Earlier names win.
// NOLINTBEGIN(modernize-avoid-c-arrays): the compiler counts them.
constexpr absl::string_view kSourceNames[] = {"source", "src",  "from", "row",
                                              "origin", "user", "i"};
constexpr absl::string_view kTargetNames[] = {"target", "dst", "dest", "destination", "to",
                                              "column", "col", "item", "movie",       "j"};
constexpr absl::string_view kWeightNames[] = {"weight", "weights", "value", "val", "rating"};
constexpr absl::string_view kOtherNames[] = {"",   "unnamed0", "index", "edge", "time", "timestamp",
                                             "ts", "unixts",   "date",  "year", "type", "label"};
// NOLINTEND(modernize-avoid-c-arrays)

struct TextLine {
  int64_t number;
  std::string text;
};

// What comes before the first edge.
struct Preamble {
  std::vector<TextLine> lines;  // Titles, and perhaps a header row at the end.
  std::string last_comment;     // Without its mark.
  std::vector<int64_t> shape;
};

// Such as "from" for "From Node ID".
std::string NameIn(absl::string_view cell) {
  std::string letters = absl::AsciiStrToLower(cell);
  std::erase_if(letters, [](char c) { return absl::ascii_ispunct(c) || absl::ascii_isspace(c); });
  absl::string_view name = letters;
  for (const char* suffix : {"id", "index", "node", "vertex"}) {
    if (name != suffix) absl::ConsumeSuffix(&name, suffix);
  }
  return std::string(name);
}

bool IsOneOf(Names names, absl::string_view cell) {
  return std::ranges::find(names, NameIn(cell)) != names.end();
}

std::optional<int> FindColumn(const Cells& header, Names names) {
  std::optional<int> found;
  for (int column = 0; column < header.size(); ++column) {
    const auto name = std::ranges::find(names, NameIn(header[column]));
    if (name == names.end()) continue;
    found = column;
    names = names.first(name - names.begin());
  }
  return found;
}

bool NamesNodes(const Cells& header) {
  return FindColumn(header, kSourceNames) && FindColumn(header, kTargetNames);
}

// The row that names the columns of `edge`, or no cells if the line above is a title or a remark.
Cells HeaderOf(const Preamble& preamble, const Cells& edge, char separator) {
  if (preamble.lines.empty()) {
    const Cells comment(preamble.last_comment, separator);
    return comment.size() == edge.size() && NamesNodes(comment) ? comment : Cells();
  }
  const Cells row(preamble.lines.back().text, separator);
  // Between blanks, more words than columns are a sentence.
  if (row.size() > edge.size()) return separator == kBlanks ? Cells() : row;
  return row.size() == edge.size() || NamesNodes(row) ? row : Cells();
}

Weights WeightsIn(absl::string_view cell) {
  if (absl::StartsWith(cell, "{")) return Weights::kAttributes;
  // "$5" is no weight, but to call it a label would drop it in silence.
  const bool numeric = RealIn(cell) || std::ranges::any_of(cell, absl::ascii_isdigit);
  return numeric ? Weights::kNumbers : Weights::kNoneSoFar;
}

// Those that the header names, or else the first two that it does not call something else.
void FindNodes(const Cells& header, EdgeListLayout& layout) {
  if (NamesNodes(header)) {
    layout.source = *FindColumn(header, kSourceNames);
    layout.target = *FindColumn(header, kTargetNames);
    return;
  }
  std::vector<int> candidates;
  for (int column = 0; column < header.size(); ++column) {
    if (IsOneOf(kWeightNames, header[column]) || IsOneOf(kOtherNames, header[column])) continue;
    candidates.push_back(column);
  }
  if (candidates.size() < 2) return;
  layout.source = candidates[0];
  layout.target = candidates[1];
}

// The one that the header names, or else the first that is left and is not called something else.
void FindWeights(const Cells& header, const Cells& edge, EdgeListLayout& layout) {
  const auto is_node = [&](int column) {
    return column == layout.source || column == layout.target;
  };
  if (const std::optional<int> named = FindColumn(header, kWeightNames);
      named && !is_node(*named)) {
    layout.weight = *named;
    layout.weights = Weights::kNumbers;
    return;
  }
  const auto is_other = [&](int column) {
    return column < header.size() &&
           (IsOneOf(kOtherNames, header[column]) || NameIn(header[column]) == "id");
  };
  layout.weight = 0;
  while (is_node(layout.weight) || is_other(layout.weight)) ++layout.weight;
  layout.weights = WeightsIn(edge[layout.weight]);
}

void UseColumns(const std::vector<int>& edge_columns, EdgeListLayout& layout) {
  layout.source = edge_columns[0] - 1;
  layout.target = edge_columns[1] - 1;
  if (edge_columns.size() == 2) return;
  layout.weight = edge_columns[2] - 1;
  layout.weights = Weights::kNumbers;
}

// The layout in which `line` is an edge, if there is one.
std::optional<EdgeListLayout> LayoutOf(absl::string_view line, const Preamble& preamble,
                                       const std::vector<int>& edge_columns) {
  for (const char separator : kSeparators) {
    if (separator != kBlanks && !absl::StrContains(line, separator)) continue;
    const Cells edge(line, separator);
    EdgeListLayout layout = {.separator = separator, .shape = preamble.shape};
    if (edge_columns.empty()) {
      const Cells header = HeaderOf(preamble, edge, separator);
      FindNodes(header, layout);
      FindWeights(header, edge, layout);
      if (header.size() > 0) layout.width = header.size();
    } else {
      UseColumns(edge_columns, layout);
    }
    if (RealIn(edge[layout.source]) && RealIn(edge[layout.target])) return layout;
  }
  return std::nullopt;
}

absl::Status NotAnEdge(const TextLine& line, const char* consequence) {
  return Error(reason::kInvalidFile, "line ", line.number, ": ",
               Quoted(absl::StripAsciiWhitespace(line.text)),
               " is not an edge between two numbered nodes, ", consequence);
}

// Refuses to skip a line that could be a faulty edge, or one between nodes that have names.
absl::Status CheckSkippable(const Preamble& preamble, const Cells& edge,
                            const EdgeListLayout& layout) {
  if (NamesNodes(HeaderOf(preamble, edge, layout.separator)) && !preamble.lines.empty()) {
    return absl::OkStatus();
  }
  int alike_lines = 0;
  for (const TextLine& line : preamble.lines) {
    const Cells cells(line.text, layout.separator);
    const bool has_node = RealIn(cells[layout.source]) || RealIn(cells[layout.target]);
    const bool has_weight = layout.weights == Weights::kNumbers && RealIn(cells[layout.weight]);
    const bool alike = cells.size() == edge.size();
    const bool wordless = std::ranges::none_of(line.text, absl::ascii_isalpha) &&
                          std::ranges::any_of(line.text, absl::ascii_isdigit);
    if (wordless || (alike && (has_node || has_weight || ++alike_lines > 1))) {
      return NotAnEdge(line, "but looks like one; if it is a remark, start it with #");
    }
  }
  return absl::OkStatus();
}

absl::Status NoteComment(absl::string_view line, Preamble& preamble) {
  line = absl::StripAsciiWhitespace(line);
  const size_t start = line.find_first_not_of("#% \t,;|\"");
  if (start == absl::string_view::npos) return absl::OkStatus();
  preamble.last_comment = std::string(line.substr(start));
  if (absl::StartsWithIgnoreCase(preamble.last_comment, "MatrixMarket ")) {
    return Error(reason::kInvalidFile,
                 "this is a Matrix Market file, so its name must end in .mtx");
  }
  if (absl::StartsWithIgnoreCase(line, kShapeComment)) {
    // A spreadsheet pads the line with separators.
    line.remove_prefix(kShapeComment.size());
    const Cells extents(line.substr(0, line.find_first_of(",;")), kBlanks);
    const std::optional<int64_t> rows = IntegerIn(extents[0]);
    const std::optional<int64_t> columns = IntegerIn(extents[2]);
    if (rows && columns) preamble.shape = {*rows, *columns};
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<EdgeListLayout> ReadEdgeListLayout(TextReader& text,
                                                  const std::vector<int>& edge_columns) {
  Preamble preamble;
  size_t text_bytes = 0;
  while (preamble.lines.size() <= kMostTextLines && text_bytes <= kMostTextBytes) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) break;
    if (!HasCells(*line)) {
      RETURN_IF_ERROR(text.AtLine(NoteComment(*line, preamble)));
    } else if (const auto layout = LayoutOf(*line, preamble, edge_columns)) {
      RETURN_IF_ERROR(CheckSkippable(preamble, Cells(*line, layout->separator), *layout));
      text.PutBack(*line);
      return *layout;
    } else {
      preamble.lines.push_back({text.lines_read(), std::string(*line)});
      text_bytes += line->size();
    }
  }
  // The first lines may well be a title and a header row.
  if (!preamble.lines.empty()) {
    return NotAnEdge(preamble.lines.back(),
                     "nor is any line before it; nodes cannot have names, and if their numbers are "
                     "in other columns, give the edge columns");
  }
  return EdgeListLayout{.shape = preamble.shape};
}

}  // namespace sparsewire
