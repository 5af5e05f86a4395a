#include "core/io/table_layout.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

constexpr size_t kMostTitles = 50;

constexpr absl::string_view kIsEdgeList =
    "marks an edge list, not a dense table; convert or get it with --format dense";

bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::any_of(
      words, [word](absl::string_view each) { return absl::EqualsIgnoreCase(word, each); });
}

// Empty if the first cell is.
absl::string_view FirstWord(absl::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \""), line.size()));
  return line.substr(0, line.find_first_of(" \t\r,;|\""));
}

// Not one of an exponent.
bool IsWordLetter(char c) { return absl::ascii_isalpha(c) && absl::ascii_tolower(c) != 'e'; }

// Whether it starts as a title or a header row does, and not as a row with a faulty first value.
bool IsText(absl::string_view line, const std::vector<TextLine>& above) {
  const absl::string_view word = FirstWord(line);
  if (word.empty()) {
    // The header of an index, unless it follows another or has a fraction.
    return HasCells(line) && (above.empty() || !FirstWord(above.back().text).empty()) &&
           (!absl::StrContains(line, '.') || std::ranges::any_of(line, IsWordLetter));
  }
  if (RealIn(word) || IsOneOf(word, {"NA", "N/A", "null", "None", "true", "false"})) return false;
  if (absl::ascii_isalpha(word[0]) || word[0] == '_') return true;
  return !absl::ascii_isascii(word[0]) && std::ranges::none_of(word, absl::ascii_isdigit);
}

// The first that gives only numbers, or else the first in the line, for the sake of the error.
char SeparatorOfRow(absl::string_view line) {
  std::optional<char> first;
  for (const char separator : kSeparators) {
    if (separator != kBlanks && !absl::StrContains(line, separator)) continue;
    const Cells cells(line, separator);
    if (cells.CountNumbers() == cells.size()) return separator;
    first = first.value_or(separator);
  }
  return first.value_or(kBlanks);
}

absl::Status NoteComment(const TextLine& comment, TableLayout& layout) {
  const absl::string_view line = absl::StripAsciiWhitespace(comment.text);
  if (absl::StartsWithIgnoreCase(line, "%%MatrixMarket")) {
    return comment.Refused("starts a Matrix Market file, so the name must end in .mtx");
  }
  if (ShapeAfter(kShapeComment, line) || absl::StartsWith(line, kNodesComment)) {
    return comment.Refused(kIsEdgeList);
  }
  if (comment.number == 1) layout.shape = ShapeAfter(kTableComment, line);
  return absl::OkStatus();
}

// `line` is the last above the first row, and so may be a header row or a title.
absl::Status NoteHeader(const TextLine& line, bool stated, TableLayout& layout) {
  const Cells header(line.text, layout.separator);
  layout.has_header = stated || header.size() == layout.width;
  layout.has_index = header.size() == layout.width && layout.width > 1 &&
                     IsOneOf(header[0], {"", "Unnamed: 0", "index", "id"});
  if (stated) return absl::OkStatus();
  if (layout.has_header && NamesNodes(header)) return line.Refused(kIsEdgeList);
  // One name too few is what row names, or a decimal comma in one column, would give.
  if (header.size() + 1 == layout.width ||
      (header.size() > layout.width && layout.separator != kBlanks)) {
    return line.Refused(absl::StrCat(
        "names ", header.size(), " columns, but the first row has ", layout.width,
        "; if it is a title, start it with #",
        layout.separator == ',' ? ", and if a comma marks decimals, write a point" : ""));
  }
  return absl::OkStatus();
}

// Refuses to skip a line that could be a faulty row.
absl::Status CheckSkippable(const TextLine& line, const TableLayout& layout) {
  const Cells cells(line.text, layout.separator);
  if (cells.size() != layout.width || cells.CountNumbers() == 0) return absl::OkStatus();
  return line.Refused("has both words and numbers; if it is a title or a header, start it with #");
}

// Such as "load", but not "l.5", "about 2" or the letter O.
bool IsUnlikeNumber(absl::string_view line) {
  return std::ranges::none_of(line, absl::ascii_isdigit) && std::ranges::any_of(line, [](char c) {
           return absl::ascii_isalpha(c) && !absl::StrContains("lIoO", c);
         });
}

// Such as #N/A, #DIV/0! and #NAME?, which spreadsheets translate.
bool IsFormulaError(absl::string_view word) {
  return absl::StartsWith(word, "#") && std::ranges::none_of(word, absl::ascii_islower) &&
         (word.back() == '!' || word.back() == '?' || absl::StartsWith(word, "#N/") ||
          word == "#NV");
}

}  // namespace

bool IsTableRow(absl::string_view line) {
  // The second is how pandas writes a row of one NaN.
  if (HasCells(line) || absl::StripAsciiWhitespace(line) == "\"\"") return true;
  const size_t mark = line.find_first_of("#%");
  return mark != absl::string_view::npos && IsFormulaError(FirstWord(line.substr(mark)));
}

absl::StatusOr<TableLayout> ReadTableLayout(TextReader& text, const ReadOptions& options) {
  TableLayout layout;
  std::vector<TextLine> above;
  while (above.size() <= kMostTitles && layout.first_row.text.empty()) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) break;
    TextLine held = {text.lines_read(), std::string(*line)};
    if (!IsTableRow(*line)) {
      RETURN_IF_ERROR(NoteComment(held, layout));
    } else if (options.header != false &&
               ((options.header && above.empty()) || IsText(*line, above))) {
      above.push_back(std::move(held));
    } else {
      layout.first_row = std::move(held);
      text.PutBack(*line);
    }
  }
  if (layout.first_row.text.empty()) {
    if (above.empty()) return layout;
    return above.back().Refused(
        "does not start with a number, nor does any line before it; the rows of a table go by "
        "position, and have no names");
  }
  layout.separator = options.separator ? *options.separator : SeparatorOfRow(layout.first_row.text);
  layout.width = std::max(1, Cells(layout.first_row.text, layout.separator).size());
  if (above.empty()) return layout;
  RETURN_IF_ERROR(NoteHeader(above.back(), options.header.has_value(), layout));
  if (layout.width == 1) {
    // No second cell shows what a line is, so only the first passes for a header by its looks.
    if (above.size() > 1 || !(options.header || IsUnlikeNumber(above[0].text))) {
      layout.doubtful_header = above.back();
    }
    return layout;
  }
  if (layout.has_index || options.header) above.pop_back();
  for (const TextLine& line : above) RETURN_IF_ERROR(CheckSkippable(line, layout));
  return layout;
}

}  // namespace sparsewire
