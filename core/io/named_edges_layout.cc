#include "core/io/named_edges_layout.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"

namespace sparsewire {
namespace {

using Lines = std::span<const TextLine>;
using Weights = EdgeColumns::Weights;

// A dictionary of NetworkX's has blanks and commas that part nothing, so only its brace is kept.
Cells CellsOf(const TextLine& line, char separator) {
  const size_t brace = line.text.find(" {");
  const bool has_attributes =
      brace != std::string::npos && absl::EndsWith(absl::StripAsciiWhitespace(line.text), "}");
  return {absl::string_view(line.text).substr(0, has_attributes ? brace + 2 : line.text.size()),
          separator};
}

// The first that parts at least half of the lines.
std::optional<char> SeparatorOf(Lines lines) {
  for (const char separator : kSeparators) {
    const auto is_parted = [&](const TextLine& line) {
      return (separator == kBlanks || absl::StrContains(line.text, separator)) &&
             CellsOf(line, separator).size() > 1;
    };
    if (2 * std::ranges::count_if(lines, is_parted) >= std::ssize(lines)) return separator;
  }
  return std::nullopt;
}

// What stands above a header row that names the nodes is a title, unless it is as wide. Without
// one, a title has a single cell.
Lines WithoutTitles(Lines lines, char separator) {
  const int width = CellsOf(lines.back(), separator).size();
  for (size_t at = 0; at < lines.size(); ++at) {
    const Cells cells = CellsOf(lines[at], separator);
    const bool is_sentence = separator == kBlanks && cells.size() > width;
    if (!is_sentence && NamesNodes(cells)) return lines.subspan(at);
    if (cells.size() == width) break;
  }
  while (CellsOf(lines.front(), separator).size() < 2) lines = lines.subspan(1);
  return lines;
}

bool IsNumber(absl::string_view cell) {
  return RealIn(cell) || RealWithCommaIn(cell) || absl::StartsWith(cell, "{");
}

// Whether the first line is a header row, if its words show it, or the columns of numbers below.
std::optional<bool> StartsWithHeader(Lines lines, char separator) {
  const Cells first = CellsOf(lines.front(), separator);
  if (NamesNodes(first)) return true;
  if (lines.size() == 1) return false;
  std::optional<bool> is_header;
  for (int column = 0; column < first.size(); ++column) {
    const auto has_number = [&](const TextLine& line) {
      return IsNumber(CellsOf(line, separator)[column]);
    };
    if (!std::ranges::all_of(lines.subspan(1), has_number)) continue;
    // One word among the nodes may be a name, if a weight stands beside it.
    if (IsNumber(first[column]) && column >= 2) return false;
    is_header = is_header.value_or(false) || !IsNumber(first[column]);
  }
  return is_header;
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

}  // namespace

bool MayBeName(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  absl::ConsumePrefix(&line, "\"");
  const size_t word = line.find_first_not_of("#%");
  return word != 0 && word != absl::string_view::npos &&
         (absl::ascii_isalnum(line[word]) || !absl::ascii_isprint(line[word])) &&
         !absl::ascii_isspace(line[word]);
}

bool IsQuotedName(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  // A spreadsheet quotes a comment that has a separator, but leaves the other cells empty.
  return absl::StartsWith(line, "\"") &&
         std::ranges::any_of(kSeparators, [&](char each) { return Cells(line, each).size() > 1; });
}

absl::StatusOr<EdgeListLayout> NamedEdgesLayout(const Preamble& preamble,
                                                const ReadOptions& options, EdgeListLayout layout) {
  const std::optional<char> separator = SeparatorOf(preamble.lines);
  if (!separator) return preamble.lines.back().Refused("is not an edge, which has two nodes");
  Lines lines = WithoutTitles(preamble.lines, *separator);
  const Cells comment(preamble.last_comment, *separator);
  const bool header_in_comment =
      NamesNodes(comment) && comment.size() == CellsOf(lines.front(), *separator).size();
  std::optional<bool> has_header = options.header;
  if (!has_header) has_header = StartsWithHeader(lines, *separator);
  Cells header = header_in_comment ? comment : Cells();
  if (has_header.value_or(false)) {
    if (lines.size() == 1) return lines.front().Refused("is a header row, but no edge follows");
    header = CellsOf(lines.front(), *separator);
    lines = lines.subspan(1);
  }
  RETURN_IF_ERROR(CheckComments(preamble, lines.front(), *separator));

  const Cells edge = CellsOf(lines.front(), *separator);
  layout.separator = *separator;
  layout.columns = EdgeColumns::From(options.edge_columns, header, edge);
  layout.first_edges = {lines.begin(), lines.end()};
  layout.may_have_header = !has_header && !header_in_comment;
  if (!options.edge_columns.empty()) return layout;
  if (layout.columns.weights == Weights::kNoneSoFar && !edge[layout.columns.weight].empty() &&
      !NamesNodes(header)) {
    return lines.front().Refused(
        "has more than two names; if it is an edge, put a name with blanks in quotes or give the "
        "edge columns, and if it is a remark, start it with #");
  }
  // A name that holds the separator would otherwise be cut in silence.
  if (header.size() == 0) layout.columns.width = edge.size();
  return layout;
}

}  // namespace sparsewire
