#include "core/io/edge_list_layout.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/named_edges_layout.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Weights = EdgeColumns::Weights;

// Past this much text with no edge between numbers, a file is taken to name its nodes.
constexpr size_t kMostTextLines = 50;
constexpr size_t kMostTextBytes = 256 * kKiB;

// A Unix time in seconds has been larger since 1973.
constexpr double kLeastTime = 1e8;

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

// Whether `line` is an edge between numbers. If so, `layout` gets its separator and its columns.
bool IsNumberedEdge(absl::string_view line, const Preamble& preamble, const ReadOptions& options,
                    EdgeListLayout& layout) {
  // It is the header row that was stated, or follows an edge that was stated to be none.
  if (options.header == preamble.lines.empty()) return false;
  for (const char separator : kSeparators) {
    if (separator != options.separator.value_or(separator)) continue;
    if (separator != kBlanks && !absl::StrContains(line, separator)) continue;
    const Cells edge(line, separator);
    const auto columns =
        EdgeColumns::From(options.edge_columns, HeaderOf(preamble, edge, separator), edge);
    if (!RealIn(edge[columns.source]) || !RealIn(edge[columns.target])) continue;
    layout.separator = separator;
    layout.columns = columns;
    return true;
  }
  return false;
}

// Refuses to skip a line that could be a faulty edge, or one between nodes that have names.
absl::Status CheckSkippable(const Preamble& preamble, const Cells& edge,
                            const EdgeListLayout& layout) {
  if (NamesNodes(HeaderOf(preamble, edge, layout.separator)) && !preamble.lines.empty()) {
    return absl::OkStatus();
  }
  const EdgeColumns& columns = layout.columns;
  int alike_lines = 0;
  for (const TextLine& line : preamble.lines) {
    const Cells cells(line.text, layout.separator);
    const bool has_node = RealIn(cells[columns.source]) || RealIn(cells[columns.target]);
    const bool has_weight = columns.weights == Weights::kNumbers && RealIn(cells[columns.weight]);
    const bool alike = cells.size() == edge.size();
    const bool wordless = std::ranges::none_of(line.text, absl::ascii_isalpha) &&
                          std::ranges::any_of(line.text, absl::ascii_isdigit);
    if (wordless || (alike && (has_node || has_weight || ++alike_lines > 1))) {
      return line.Refused(absl::StrCat(
          "is not an edge between two numbered nodes, but looks like one; if it is a remark, start "
          "it with #, and if nodes have names, give --nodes labels",
          kTableHint));
    }
  }
  return absl::OkStatus();
}

// Such as "% asym positive".
bool IsKonectBanner(absl::string_view line) {
  const Cells words(line, kBlanks);
  return words[0] == "%" && (words[1] == "sym" || words[1] == "asym" || words[1] == "bip");
}

// Refuses a first edge that is as likely to be the first row of a dense table. Two or three plain
// integers could be that too, but they are what most edge lists look like.
absl::Status CheckIsNoTable(const TextLine& line, const Preamble& preamble,
                            const EdgeListLayout& layout) {
  const Cells edge(line.text, layout.separator);
  const Cells header = HeaderOf(preamble, edge, layout.separator);
  if (SpeaksOfEdges(header)) return absl::OkStatus();
  if (IsSpelledAsReal(edge[layout.columns.source]) ||
      IsSpelledAsReal(edge[layout.columns.target])) {
    return line.Refused(absl::StrCat("has real numbers where an edge has its nodes", kTableHint,
                                     ", and if it is an edge list, give --nodes positions"));
  }
  if (header.size() > 0 || edge.size() <= 3 || edge.CountNumbers() < edge.size() ||
      (edge.size() == 4 && RealIn(edge[3]).value_or(0) >= kLeastTime)) {
    return absl::OkStatus();
  }
  return line.Refused(
      absl::StrCat("has ", edge.size(), " numbers, where an edge has two or three", kTableHint,
                   ", and if it is an edge list, give --edge-columns, such as 1,2,3"));
}

// A spreadsheet pads the line with separators.
std::optional<Cells> WordsAfter(absl::string_view start, absl::string_view line) {
  if (!absl::StartsWithIgnoreCase(line, start)) return std::nullopt;
  line.remove_prefix(start.size());
  return Cells(line.substr(0, line.find_first_of(",;")), kBlanks);
}

// What the options state stands.
void NoteStatement(absl::string_view line, const ReadOptions& options, EdgeListLayout& layout) {
  if (const std::optional<MatrixShape> shape = ShapeAfter(kShapeComment, line)) {
    if (!options.shape.empty()) return;
    layout.shape = {shape->rows, shape->columns};
    if (layout.nodes == Nodes::kAuto) layout.nodes = Nodes::kPositions;
  }
  if (const std::optional<Cells> words = WordsAfter(kNodesComment, line)) {
    for (const Nodes nodes : kNodeKinds) {
      if ((*words)[0] == NameOf(nodes) && layout.nodes == Nodes::kAuto) layout.nodes = nodes;
    }
  }
}

absl::Status NoteComment(const TextLine& comment, Preamble& preamble) {
  const absl::string_view line = absl::StripAsciiWhitespace(comment.text);
  const size_t start = line.find_first_not_of("#% \t,;|\"");
  if (start == absl::string_view::npos) return absl::OkStatus();
  if (absl::StartsWithIgnoreCase(line.substr(start), "MatrixMarket ")) {
    return Error(reason::kInvalidFile,
                 "this is a Matrix Market file, so its name must end in .mtx");
  }
  if (preamble.lines.empty()) preamble.last_comment = std::string(line.substr(start));
  if (MayBeName(line) && preamble.marked_lines.size() < kMostTextLines) {
    preamble.marked_lines.push_back(comment);
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<MatrixShape> ShapeAfter(absl::string_view start, absl::string_view line) {
  const std::optional<Cells> words = WordsAfter(start, line);
  if (!words) return std::nullopt;
  const std::optional<int64_t> rows = IntegerIn((*words)[0]);
  const std::optional<int64_t> columns = IntegerIn((*words)[2]);
  if (!rows || !columns) return std::nullopt;
  return MatrixShape{*rows, *columns};
}

absl::Status TextLine::Refused(absl::string_view fault) const {
  return Error(reason::kInvalidFile, "line ", number, ": ",
               Quoted(absl::StripAsciiWhitespace(text)), " ", fault);
}

absl::StatusOr<EdgeListLayout> ReadEdgeListLayout(TextReader& text, const ReadOptions& options,
                                                  absl::string_view file_name) {
  const bool numbered = options.first_index != 0 || !options.shape.empty();
  EdgeListLayout layout = {.shape = options.shape,
                           .nodes = numbered ? Nodes::kPositions : options.nodes};
  const auto may_be_numbered = [&] {
    return layout.nodes == Nodes::kAuto || layout.nodes == Nodes::kPositions;
  };
  const auto is_named = [&](const char* kind) { return absl::StrContains(file_name, kind); };
  Preamble preamble = {.is_csv = is_named(".csv")};
  bool may_be_table =
      options.edge_columns.empty() && (preamble.is_csv || is_named(".tsv") || is_named(".txt"));
  size_t text_bytes = 0;
  while (preamble.lines.size() <= kMostTextLines && text_bytes <= kMostTextBytes) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) break;
    TextLine held = {text.lines_read(), std::string(*line)};
    if (!HasCells(*line) && !IsQuotedName(*line)) {
      RETURN_IF_ERROR(text.AtLine(NoteComment(held, preamble)));
      if (held.number == 1 && IsKonectBanner(*line)) may_be_table = false;
      NoteStatement(absl::StripAsciiWhitespace(*line), options, layout);
    } else if (may_be_numbered() && IsNumberedEdge(*line, preamble, options, layout)) {
      if (may_be_table && layout.nodes == Nodes::kAuto) {
        RETURN_IF_ERROR(CheckIsNoTable(held, preamble, layout));
      }
      if (options.header == true) preamble.lines.pop_back();
      RETURN_IF_ERROR(CheckSkippable(preamble, Cells(*line, layout.separator), layout));
      text.PutBack(*line);
      return layout;
    } else {
      preamble.lines.push_back(std::move(held));
      text_bytes += line->size();
    }
  }
  if (preamble.lines.empty()) {
    if (preamble.marked_lines.empty() || !layout.shape.empty()) return layout;
    return preamble.marked_lines.back().Refused(kNameOrComment);
  }
  if (layout.nodes == Nodes::kPositions) {
    // The first lines may well be a title and a header row.
    return preamble.lines.back().Refused(
        "is not an edge between two numbered nodes, nor is any line before it; if their numbers "
        "are in other columns, give the edge columns");
  }
  if (layout.nodes == Nodes::kAuto) layout.nodes = Nodes::kLabels;
  return NamedEdgesLayout(preamble, options, std::move(layout));
}

}  // namespace sparsewire
