#include "core/io/named_edges_layout.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/error.h"
#include "core/io/named_edges_separator.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Lines = std::span<const TextLine>;
using Doubt = EdgeListLayout::Doubt;

bool HasSeveralCells(absl::string_view line) {
  return std::ranges::any_of(kSeparators, [&](char each) { return Cells(line, each).size() > 1; });
}

bool HasLetter(absl::string_view cell) { return std::ranges::any_of(cell, absl::ascii_isalpha); }

bool AllHaveNumbers(Lines lines, char separator, int column) {
  return std::ranges::all_of(
      lines, [&](const TextLine& line) { return IsNumber(CellsOf(line, separator)[column]); });
}

absl::Status CheckMayBeEdges(Lines lines) {
  // The rest of this file reads each line once for each of its cells.
  constexpr int kMostCells = 1024;
  for (const TextLine& line : lines) {
    const auto is_too_wide = [&](char each) { return Cells(line.text, each).size() > kMostCells; };
    if (line.text.size() > 64 * kKiB || std::ranges::any_of(kSeparators, is_too_wide)) {
      return line.Refused(absl::StrCat("is longer than 64 KiB or has over ", kMostCells,
                                       " cells, so it is no edge"));
    }
  }
  const auto is_one_number = [](const TextLine& line) {
    return RealIn(absl::StripAsciiWhitespace(line.text)).has_value();
  };
  if (lines.size() == 1 || !std::ranges::all_of(lines.subspan(1), is_one_number))
    return absl::OkStatus();
  return Error(reason::kInvalidFile,
               "each line has one number, but the file is read as an edge list", kTableHint);
}

// How many lines are titles, if a header row follows them: all above one that names the nodes, or
// else the first ones with a single cell.
absl::StatusOr<size_t> CountTitles(Lines lines, char separator) {
  constexpr size_t kMostWideTitles = 3;
  const int width = CellsOf(lines.back(), separator).size();
  std::vector<const TextLine*> wide;
  for (size_t at = 0; at < lines.size() && wide.size() <= kMostWideTitles; ++at) {
    const Cells cells = CellsOf(lines[at], separator);
    const bool is_sentence = separator == kBlanks && cells.size() > width;
    if (!is_sentence && NamesNodes(cells) && !IsNumber(cells[2])) {
      if (wide.empty()) return at;
      if (wide.front()->text == lines[at].text) break;
      return wide.front()->Refused(
          "stands above what may be a header row; if it is a remark, start it with #, and if both "
          "are edges, give --header no");
    }
    if (cells.size() == width) wide.push_back(&lines[at]);
  }
  const auto is_row = [&](const TextLine& line) { return CellsOf(line, separator).size() > 1; };
  return std::ranges::find_if(lines.first(lines.size() - 1), is_row) - lines.begin();
}

struct FirstRow {
  bool is_header = false;
  bool is_certain = true;
};

// By its words, and by the columns of numbers below it.
FirstRow Judge(Lines lines, char separator) {
  const Cells first = CellsOf(lines.front(), separator);
  bool word_above_numbers = false;
  bool number_above_numbers = false;
  for (int column = 0; column < first.size(); ++column) {
    if (!AllHaveNumbers(lines.subspan(1), separator, column)) continue;
    if (IsNumber(first[column]) && column >= 2) return {.is_header = false};
    (IsNumber(first[column]) ? number_above_numbers : word_above_numbers) = true;
  }
  if (NamesNodes(first)) return {true, word_above_numbers};
  if (lines.size() == 1) return {.is_header = false};
  return {word_above_numbers, !word_above_numbers && number_above_numbers};
}

absl::Status CheckComments(const Preamble& preamble, const TextLine& first_edge, char separator) {
  for (const TextLine& line : preamble.marked_lines) {
    const Cells cells = CellsOf(line, separator);
    if (line.number > first_edge.number ||
        (cells.size() == CellsOf(first_edge, separator).size() && !NamesNodes(cells))) {
      return line.Refused(kNameOrComment);
    }
  }
  return absl::OkStatus();
}

// For a file whose header row, if it has one, does not say which columns hold the nodes.
absl::Status CheckNodeColumns(Lines edges, const Cells& header, const EdgeListLayout& layout) {
  const EdgeColumns& columns = layout.columns;
  const Cells edge = CellsOf(edges.front(), layout.separator);
  for (int column = 0; column < edge.size(); ++column) {
    if (column == columns.source || column == columns.target || IsNumber(edge[column])) continue;
    if (!HasLetter(edge[column]) || (column < header.size() && NamesNoNode(header[column])))
      continue;
    return edges.front().Refused(
        "has more than two names; if it is an edge, put a name with blanks in quotes or give the "
        "edge columns, and if it is a remark, start it with #");
  }
  // As a date does, or the letter that starts each line of a DIMACS file.
  const bool leads_numbers = header.size() == 0 && !IsNumber(edge[0]) &&
                             (edge[0].size() == 1 || !HasLetter(edge[0])) &&
                             AllHaveNumbers(edges, layout.separator, 1) && RealIn(edge[2]);
  if (!leads_numbers) return absl::OkStatus();
  return edges.front().Refused(
      "may have its nodes in the first two columns or in the next; give the edge columns");
}

}  // namespace

bool MayBeName(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  const size_t rest = line.find_first_not_of("#%");
  return rest != 0 && rest != absl::string_view::npos && line[rest] != ' ' && HasSeveralCells(line);
}

bool IsQuotedName(absl::string_view line) {
  // A spreadsheet quotes a comment that has a separator, but leaves the other cells empty.
  return absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "\"") && HasSeveralCells(line);
}

absl::StatusOr<EdgeListLayout> NamedEdgesLayout(const Preamble& preamble,
                                                const ReadOptions& options, EdgeListLayout layout) {
  RETURN_IF_ERROR(CheckMayBeEdges(preamble.lines));
  ASSIGN_OR_RETURN(layout.separator, options.separator
                                         ? *options.separator
                                         : SeparatorOf(preamble.lines, preamble.is_csv));
  ASSIGN_OR_RETURN(const size_t titles,
                   options.header == false ? 0 : CountTitles(preamble.lines, layout.separator));
  Lines lines = Lines(preamble.lines).subspan(titles);
  const Cells comment(preamble.last_comment, layout.separator);
  Cells header =
      NamesNodes(comment) && comment.size() == CellsOf(lines.front(), layout.separator).size()
          ? comment
          : Cells();
  FirstRow first = options.header ? FirstRow{*options.header} : Judge(lines, layout.separator);
  if (!first.is_header && header.size() > 0) first.is_certain = true;
  if (!first.is_certain) layout.doubt = first.is_header ? Doubt::kHeader : Doubt::kFirstEdge;
  RETURN_IF_ERROR(CheckComments(preamble, lines.front(), layout.separator));
  if (first.is_header) {
    if (lines.size() == 1) return lines.front().Refused("is a header row, but no edge follows");
    layout.header = lines.front();
    header = CellsOf(lines.front(), layout.separator);
    lines = lines.subspan(1);
  } else if (titles > 0) {
    return preamble.lines.front().Refused("is no edge; if it is a remark, start it with #");
  }

  const Cells edge = CellsOf(lines.front(), layout.separator);
  layout.columns = EdgeColumns::From(options.edge_columns, header, edge);
  layout.first_edges = {lines.begin(), lines.end()};
  if (!options.edge_columns.empty()) return layout;
  if (!NamesNodes(header)) RETURN_IF_ERROR(CheckNodeColumns(lines, header, layout));
  // A name that holds the separator would otherwise be cut in silence.
  if (header.size() == 0) layout.columns.width = edge.size();
  return layout;
}

}  // namespace sparsewire
