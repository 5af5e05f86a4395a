#include "core/io/named_edges_separator.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

using Lines = std::span<const TextLine>;

bool Parts(char separator, const TextLine& line) {
  bool quoted = false;
  const auto is_separator = [&](char c) {
    if (c == '"') quoted = !quoted;
    return c == separator && !quoted;
  };
  return (separator == kBlanks || std::ranges::any_of(line.text, is_separator)) &&
         CellsOf(line, separator).size() > 1;
}

bool PartsHalf(char separator, Lines lines) {
  return 2 * std::ranges::count_if(lines,
                                   [&](const TextLine& line) { return Parts(separator, line); }) >=
         std::ssize(lines);
}

// Whether it gives each line as many cells: two names, and then nothing or a weight.
bool GivesEdges(char separator, Lines lines) {
  const auto is_padded = [](absl::string_view cell) {
    return cell.empty() || absl::StrContains(";,|", cell.back()) ||
           absl::StrContains(";,|", cell.front());
  };
  return std::ranges::all_of(lines, [&](const TextLine& line) {
    const Cells cells = CellsOf(line, separator);
    return Parts(separator, line) && cells.size() == CellsOf(lines.back(), separator).size() &&
           !is_padded(cells[0]) && !is_padded(cells[1]) &&
           (cells.size() == 2 || IsNumber(cells[2]));
  });
}

}  // namespace

Cells CellsOf(const TextLine& line, char separator) {
  const size_t brace = line.text.find(" {");
  const bool has_attributes =
      brace != std::string::npos && absl::EndsWith(absl::StripAsciiWhitespace(line.text), "}");
  return {absl::string_view(line.text).substr(0, has_attributes ? brace + 2 : line.text.size()),
          separator};
}

bool IsNumber(absl::string_view cell) {
  return RealIn(cell) || RealWithCommaIn(cell) || absl::StartsWith(cell, "{");
}

absl::StatusOr<char> SeparatorOf(Lines lines, bool is_csv) {
  for (const char separator : kSeparators) {
    const auto is_header = [&](const TextLine& line) {
      const Cells cells = CellsOf(line, separator);
      return Parts(separator, line) && NamesNodes(cells) &&
             cells.size() <= CellsOf(lines.back(), separator).size();
    };
    if (std::ranges::any_of(lines, is_header)) return separator;
  }
  if (PartsHalf('\t', lines)) return '\t';
  // Titles and a header row are in the first half.
  const Lines edges = lines.subspan(lines.size() / 2);
  std::vector<char> fitting;
  std::ranges::copy_if(kSeparators, std::back_inserter(fitting),
                       [&](char each) { return GivesEdges(each, edges); });
  const auto has_decimal_comma = [&](char each) {
    const Cells cells = CellsOf(edges.back(), each);
    return RealWithCommaIn(cells[2]) &&
           (each != kBlanks || std::ranges::count(edges.back().text, ',') == 1);
  };
  if (std::ranges::any_of(fitting, has_decimal_comma)) std::erase(fitting, ',');
  if (is_csv && std::ranges::count(fitting, ',') + std::ranges::count(fitting, ';') > 0)
    std::erase(fitting, kBlanks);
  if (fitting.size() == 1) return fitting[0];
  if (!fitting.empty()) {
    return edges.back().Refused(absl::StrCat("may part at ", Quoted({fitting.data(), 1}), " or at ",
                                             Quoted({&fitting[1], 1}), "; give --separator"));
  }
  for (const char separator : kSeparators) {
    if (PartsHalf(separator, lines)) return separator;
  }
  return lines.back().Refused("is not an edge, which has two nodes");
}

}  // namespace sparsewire
