#include "core/io/edge_columns.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"

namespace sparsewire {
namespace {

using Weights = EdgeColumns::Weights;
using Names = std::span<const absl::string_view>;

// What header rows call their columns, as NameIn gives it. Earlier names win.
// NOLINTBEGIN(modernize-avoid-c-arrays): the compiler counts them.
constexpr absl::string_view kSourceNames[] = {"source", "src",  "from", "row",
                                              "origin", "user", "i"};
constexpr absl::string_view kTargetNames[] = {"target", "dst", "dest", "destination", "to",
                                              "column", "col", "item", "movie",       "j"};
constexpr absl::string_view kWeightNames[] = {"weight", "weights", "value",      "val", "rating",
                                              "count",  "score",   "similarity", "w"};
constexpr absl::string_view kOtherNames[] = {"",          "unnamed0", "index",  "edge", "time",
                                             "timestamp", "ts",       "unixts", "date", "year",
                                             "type",      "label",    "tstamp", "t",    "rank"};
// NOLINTEND(modernize-avoid-c-arrays)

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

Weights WeightsIn(absl::string_view cell) {
  if (absl::StartsWith(cell, "{")) return Weights::kAttributes;
  // "$5" is no weight, but to call it a remark would drop it in silence.
  const bool numeric = RealIn(cell) || std::ranges::any_of(cell, absl::ascii_isdigit);
  return numeric ? Weights::kNumbers : Weights::kNoneSoFar;
}

// Those that the header names, or else the first two that it does not call something else.
void FindNodes(const Cells& header, EdgeColumns& columns) {
  if (NamesNodes(header)) {
    columns.source = *FindColumn(header, kSourceNames);
    columns.target = *FindColumn(header, kTargetNames);
    return;
  }
  std::vector<int> candidates;
  for (int column = 0; column < header.size(); ++column) {
    if (IsOneOf(kWeightNames, header[column]) || IsOneOf(kOtherNames, header[column])) continue;
    candidates.push_back(column);
  }
  if (candidates.size() < 2) return;
  columns.source = candidates[0];
  columns.target = candidates[1];
}

// The one that the header names, or else the first that is left and is not called something else.
void FindWeights(const Cells& header, const Cells& edge, EdgeColumns& columns) {
  const auto is_node = [&](int column) {
    return column == columns.source || column == columns.target;
  };
  if (const std::optional<int> named = FindColumn(header, kWeightNames);
      named && !is_node(*named)) {
    columns.weight = *named;
    columns.weights = Weights::kNumbers;
    return;
  }
  const auto is_other = [&](int column) {
    return column < header.size() &&
           (IsOneOf(kOtherNames, header[column]) || NameIn(header[column]) == "id");
  };
  columns.weight = 0;
  while (is_node(columns.weight) || is_other(columns.weight)) ++columns.weight;
  columns.weights = WeightsIn(edge[columns.weight]);
  for (int column = columns.weight + 1; column < header.size(); ++column) {
    if (!is_node(column) && !is_other(column) && RealIn(edge[column]))
      columns.rival_weight = column;
  }
}

absl::StatusOr<double> ParseWeight(absl::string_view cell) {
  if (const std::optional<double> number = RealIn(cell)) return *number;
  if (const std::optional<double> number = RealWithCommaIn(cell)) return *number;
  return Error(reason::kInvalidFile, "expected a weight", ButFound(cell),
               absl::StrContains(cell, ',')
                   ? "; a comma may mark decimals or thousands, so write the number without one"
                   : "; if that column holds no weights, give the edge columns");
}

// As in NetworkX, an edge without the attribute weighs 1.
absl::StatusOr<double> ParseWeightAttribute(absl::string_view line) {
  constexpr absl::string_view kKey = "'weight':";
  const size_t key = std::min(line.find(kKey), line.find("\"weight\":"));
  if (key == absl::string_view::npos) return 1;
  const absl::string_view rest = line.substr(key + kKey.size());
  return ParseWeight(absl::StripAsciiWhitespace(rest.substr(0, rest.find_first_of(",}"))));
}

}  // namespace

EdgeColumns EdgeColumns::From(const std::vector<int>& stated, const Cells& header,
                              const Cells& edge) {
  if (stated.size() == 2) return {stated[0] - 1, stated[1] - 1};
  if (stated.size() == 3) return {stated[0] - 1, stated[1] - 1, stated[2] - 1, Weights::kNumbers};
  EdgeColumns columns;
  FindNodes(header, columns);
  FindWeights(header, edge, columns);
  if (header.size() > 0) columns.width = header.size();
  return columns;
}

absl::StatusOr<double> EdgeColumns::WeightOf(absl::string_view line, const Cells& cells) const {
  const absl::string_view cell = cells[weight];
  if (weights == Weights::kAttributes && absl::StartsWith(cell, "{")) {
    return ParseWeightAttribute(line);
  }
  if (cells.size() > width) {
    return Error(reason::kInvalidFile, "the line has ", cells.size(),
                 " columns, but the first row has ", width,
                 "; to say which are which, give the edge columns");
  }
  if (rival_weight) {
    return Error(reason::kInvalidFile, "the weight may be in column ", weight + 1, " or in column ",
                 *rival_weight + 1, "; call one of them weight, or give the edge columns",
                 kTableHint);
  }
  if (weights == Weights::kNone) return 1;
  if (weights != Weights::kNoneSoFar) return ParseWeight(cell);
  if (cell.empty() || !(RealIn(cell) || RealWithCommaIn(cell))) return 1;
  return Error(reason::kInvalidFile, "column ", weight + 1, " holds ", Quoted(cell),
               ", but the first edge has no weight there; give every edge one, or give the edge "
               "columns");
}

bool NamesNodes(const Cells& header) {
  return FindColumn(header, kSourceNames) && FindColumn(header, kTargetNames);
}

bool SpeaksOfEdges(const Cells& header) {
  const auto is_node = [&](int column) {
    return absl::StrContains(absl::AsciiStrToLower(header[column]), "node");
  };
  return NamesNodes(header) || (is_node(0) && is_node(1)) ||
         FindColumn(header, kWeightNames).value_or(0) >= 2;
}

bool NamesNoNode(absl::string_view cell) { return IsOneOf(kOtherNames, cell); }

std::string ButFound(absl::string_view cell) {
  return cell.empty() ? ", but found nothing" : ", but found " + Quoted(cell);
}

}  // namespace sparsewire
