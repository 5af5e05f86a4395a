#include "core/io/cells.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/io/fields.h"

namespace sparsewire {
namespace {

bool Separates(char c, char separator) {
  return separator == kBlanks ? absl::ascii_isspace(c) : c == separator;
}

absl::string_view WithoutComment(absl::string_view line) {
  for (size_t at = line.find('#', 1); at != absl::string_view::npos; at = line.find('#', at + 1)) {
    const absl::string_view before = line.substr(0, at);
    if (absl::ascii_isblank(before.back()) && absl::StartsWith(line.substr(at), "# ")) {
      const bool quoted = std::ranges::count(before, '"') % 2 != 0;
      return quoted ? line : before;
    }
  }
  return line;
}

// Takes a cell and the separator after it. Between quotes, a separator is text.
absl::string_view TakeCell(absl::string_view& line, char separator) {
  const char* begin = line.begin();
  const auto is_padding = [&](char c) { return c == ' ' || (c == '\t' && separator != '\t'); };
  while (begin != line.end() && is_padding(*begin)) ++begin;
  const bool has_quotes = begin != line.end() && *begin == '"';
  const char* end = begin;
  for (bool quoted = false; end != line.end() && (quoted || !Separates(*end, separator)); ++end) {
    if (has_quotes && *end == '"') quoted = !quoted;
  }
  line.remove_prefix(end - line.begin() + (end == line.end() ? 0 : 1));
  while (end != begin && absl::ascii_isspace(end[-1])) --end;
  const absl::string_view cell(begin, end - begin);
  if (!has_quotes || cell.size() < 2 || cell.back() != '"') return cell;
  return absl::StripAsciiWhitespace(cell.substr(1, cell.size() - 2));
}

}  // namespace

Cells::Cells(absl::string_view line, char separator) {
  line = WithoutComment(line);
  if (separator == '\t' && !absl::StrContains(line, '\t')) separator = kBlanks;
  while (!line.empty()) cells_.push_back(TakeCell(line, separator));
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
}

int Cells::CountNumbers() const {
  return static_cast<int>(std::ranges::count_if(
      cells_, [](absl::string_view cell) { return RealIn(cell) || RealWithCommaIn(cell); }));
}

bool HasCells(absl::string_view line) {
  const size_t first = line.find_first_not_of(" \t\r,;|\"");
  if (first == absl::string_view::npos) return false;
  return line[first] != '#' && line[first] != '%';
}

std::optional<int64_t> IntegerIn(absl::string_view cell) {
  Fields words(cell);
  int64_t number = 0;
  return words.TakeInteger(number) && words.at_end() ? std::optional(number) : std::nullopt;
}

std::optional<double> RealIn(absl::string_view cell) {
  Fields words(cell);
  double number = 0;
  return words.TakeReal(number) && words.at_end() ? std::optional(number) : std::nullopt;
}

std::optional<double> RealWithCommaIn(absl::string_view cell) {
  const size_t comma = cell.find(',');
  if (comma == absl::string_view::npos) return std::nullopt;
  const int64_t whole = IntegerIn(cell.substr(0, comma)).value_or(0);
  if (cell.size() - comma == 4 && whole != 0 && std::abs(whole) < 1000) return std::nullopt;
  std::string with_point(cell);
  with_point[comma] = '.';
  return RealIn(with_point);
}

bool IsSpelledAsReal(absl::string_view number) {
  return number.find_first_not_of("+-0123456789") != absl::string_view::npos;
}

}  // namespace sparsewire
