#include "client/cli/structure_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/drawing.h"

namespace sparsewire::cli {
namespace {

std::string RowLengthsText(const Structure& structure, int64_t rows) {
  if (structure.shortest_row == structure.longest_row)
    return "all " + CountText(structure.longest_row);
  return absl::StrFormat("%s to %s, median %s, mean %.1f", CountText(structure.shortest_row),
                         CountText(structure.longest_row), CountText(structure.median_row),
                         static_cast<double>(structure.entries) / static_cast<double>(rows));
}

// "12 (3.5%)", or "none".
std::string ShareText(int64_t part, int64_t whole) {
  if (part == 0) return "none";
  return absl::StrCat(CountText(part), " (",
                      PercentText(static_cast<double>(part), static_cast<double>(whole)), ")");
}

const char* SymmetryText(SymmetryClass symmetry) {
  constexpr std::array kTexts = {"symmetric", "Hermitian", "skew-symmetric",
                                 "a symmetric pattern, but not symmetric values", "none"};
  return kTexts[static_cast<size_t>(symmetry)];
}

}  // namespace

Table EntryFacts(const VersionInfo& version, const std::optional<Structure>& structure) {
  const int64_t rows = StackedRows(version);
  const int64_t entries = structure ? structure->entries : version.entries;
  const bool dense = version.format == Format::kDense;
  const double positions = static_cast<double>(rows) * static_cast<double>(version.columns);
  Table facts = {{dense && structure ? "non-zeros" : "entries", CountText(entries)},
                 {"density", PercentText(static_cast<double>(entries), positions)}};
  if (!structure) return facts;
  if (!dense) facts.push_back({"explicit zeros", ShareText(structure->explicit_zeros, entries)});
  facts.push_back({"row lengths", RowLengthsText(*structure, rows)});
  facts.push_back({"empty rows", ShareText(structure->empty_rows, rows)});
  if (structure->symmetry || HasSymmetry(version)) {
    facts.push_back(
        {"symmetry", structure->symmetry ? SymmetryText(*structure->symmetry) : kUnknown});
  }
  return facts;
}

std::string PictureText(const VersionInfo& version, const Picture& picture,
                        absl::string_view indent) {
  // Each position of a small matrix gets a line and two characters, which make a square.
  const int64_t rows = StackedRows(version);
  const int64_t size = std::min<int64_t>(2 * std::max(rows, version.columns), kSmallPicture);
  return DrawingText(Draw(picture, {rows, version.columns}, size), indent);
}

}  // namespace sparsewire::cli
