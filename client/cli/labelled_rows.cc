#include "client/cli/labelled_rows.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "client/cli/transfers.h"
#include "core/io/array_file.h"
#include "core/io/cells.h"
#include "core/io/label_file.h"
#include "core/io/node_names.h"

namespace sparsewire::cli {
namespace {

constexpr int32_t kNowhere = -1;

// `coo`, with each of its `indices` changed to its place, and without the entries that have none.
Array Renumbered(Array coo, Elements Array::*indices, std::span<const int32_t> places) {
  const int64_t width = SizeOf(coo.dtype());
  const Buffer values = Buffer::Allocate(coo.values.bytes());
  std::vector<int32_t> rows;
  std::vector<int32_t> columns;
  for (int64_t at = 0; at < coo.values.size(); ++at) {
    const int32_t place = places[(coo.*indices).IndexAt(at)];
    if (place == kNowhere) continue;
    std::copy_n(coo.values.data() + at * width, width, values.data() + std::ssize(rows) * width);
    rows.push_back(coo.row_indices.As<int32_t>()[at]);
    columns.push_back(coo.column_indices.As<int32_t>()[at]);
    (indices == &Array::row_indices ? rows : columns).back() = place;
  }
  coo.values = {coo.dtype(), values.Slice(0, std::ssize(rows) * width)};
  coo.row_indices = Elements::Own(std::move(rows));
  coo.column_indices = Elements::Own(std::move(columns));
  return coo;
}

absl::Status Unknown(const std::string& source, const Labels& labels, int64_t at,
                     absl::string_view known) {
  return Error(reason::kUnknownLabel, source, " names ", LabelText(labels, at),
               ", which is not among ", known, "; --skip-unknown passes over such labels");
}

int64_t LinesWithAny(const Labels& lines, absl::string_view characters) {
  int64_t count = 0;
  for (int64_t at = 0; lines.kind() == LabelKind::kText && at < lines.size(); ++at) {
    count += lines.text(at).find_first_of(characters) != absl::string_view::npos ? 1 : 0;
  }
  return count;
}

bool HasOneColumn(const std::string& path) {
  const absl::StatusOr<Labels> lines = ReadLabels(path);
  for (int64_t at = 0; lines.ok() && at < lines->size(); ++at) {
    const std::string line = lines->ToString(at);
    if (HasCells(line) && line.find_first_of(",;|\t ") != std::string::npos) return false;
  }
  return lines.ok();
}

}  // namespace

absl::Status TypedNodes::CheckWeights(const char* flag) const {
  if (weights.empty() || weights.size() == words.size()) return absl::OkStatus();
  return Error(reason::kWrongLength, "--weights has ", weights.size(), ", but needs ", words.size(),
               ", one for each ", flag);
}

absl::StatusOr<Array> AxisReader::Typed(const char* flag, const TypedNodes& nodes) const {
  return OneRow(flag,
                ByLabel(std::vector<Label>(nodes.words.begin(), nodes.words.end()), nodes.weights));
}

absl::StatusOr<Array> AxisReader::Typed(const char* flag,
                                        const std::vector<std::string>& labels) const {
  return OneRow(flag, ByLabel(std::vector<Label>(labels.begin(), labels.end())));
}

absl::StatusOr<Array> AxisReader::File(const std::string& path, std::optional<DType> dtype) const {
  const Nodes usual = has_labels() ? Nodes::kBipartite : Nodes::kPositions;
  ASSIGN_OR_RETURN(FoldedArray file, Read(path, FourAxes::kRefused,
                                          {.dtype = dtype,
                                           .nodes = matching_.nodes.value_or(usual),
                                           .header = matching_.header,
                                           .separator = matching_.separator}));
  if (!file.array.column_labels) return std::move(file.array);
  return InKind(Quoted(path), std::move(file.array));
}

absl::StatusOr<Array> AxisReader::FileOrColumn(const std::string& path) const {
  absl::StatusOr<Array> array = File(path);
  if (array.ok() || has_labels() || !HoldsTable(path) || !HasOneColumn(path)) return array;
  return ReadArray(path, {.table = true, .header = matching_.header});
}

absl::StatusOr<std::optional<Array>> AxisReader::LabelFile(const std::string& path) const {
  const bool is_table = HasExtension(path, ".csv") || HasExtension(path, ".tsv");
  const bool is_array =
      CheckExtension(path, Format::kCsr).ok() || CheckExtension(path, Format::kDense).ok();
  if (!has_labels() || (is_array && !is_table && !HasExtension(path, ".txt"))) return std::nullopt;
  ASSIGN_OR_RETURN(const Labels lines, ReadLabels(path));
  if (is_table && LinesWithAny(lines, ",;|\t") > 0) return std::nullopt;
  // Taken for labels, the lines of an edge list would all be passed over in silence.
  if (matching_.skip_unknown && !HasExtension(path, ".labels") &&
      2 * LinesWithAny(lines, ",;|\t ") > lines.size()) {
    return Error(reason::kInvalidFile, Quoted(path),
                 " may hold a label or an edge on each line; end its name in .labels or in .edges");
  }
  std::vector<Label> labels(lines.size());
  for (int64_t at = 0; at < lines.size(); ++at) labels[at] = lines.ToString(at);
  return OneRow(Quoted(path), ByLabel(std::move(labels)));
}

absl::StatusOr<Array> AxisReader::OneRow(const std::string& source, const ByLabel& list) const {
  ASSIGN_OR_RETURN(Array row, list.ToArray(DType::kF64));
  return InKind(source, std::move(row));
}

absl::StatusOr<Array> AxisReader::InKind(const std::string& source, Array coo) const {
  if (!has_labels()) {
    return Error(reason::kInvalidField, source, " gives labels, but ", mention_, " have none");
  }
  const Labels own = *coo.column_labels;
  if (own.kind() == kind_) return coo;
  if (kind_ == LabelKind::kText) {
    std::vector<std::string> texts(own.size());
    for (int64_t at = 0; at < own.size(); ++at) texts[at] = own.ToString(at);
    coo.column_labels = Labels::OfTexts(texts);
    return coo;
  }
  std::vector<int64_t> integers;
  std::vector<int32_t> places(own.size(), kNowhere);
  for (int64_t at = 0; at < own.size(); ++at) {
    if (const std::optional<int64_t> integer = IntegerLabelIn(own.text(at))) {
      places[at] = static_cast<int32_t>(integers.size());
      integers.push_back(*integer);
    } else if (!matching_.skip_unknown) {
      return Unknown(source, own, at, mention_ + ", whose labels are integers");
    }
  }
  coo.shape[1] = std::ssize(integers);
  coo.column_labels = Labels::OfIntegers(std::move(integers));
  return Renumbered(std::move(coo), &Array::column_indices, places);
}

absl::StatusOr<Array> InOrderOfQueries(const std::string& path, const Array& filter,
                                       const Labels& queries, bool skip_unknown) {
  // By their spelling, since one name among the sources of a file makes texts of them all.
  std::unordered_map<std::string, int32_t> query_of;
  for (int32_t at = 0; at < queries.size(); ++at) query_of.emplace(queries.ToString(at), at);
  const Labels& sources = *filter.row_labels;
  std::vector<int32_t> places(sources.size(), kNowhere);
  for (int64_t at = 0; at < sources.size(); ++at) {
    if (const auto query = query_of.find(sources.ToString(at)); query != query_of.end()) {
      places[at] = query->second;
    } else if (!skip_unknown) {
      return Unknown(Quoted(path), sources, at, "the queries");
    }
  }
  Array ordered = Renumbered(filter, &Array::row_indices, places);
  ordered.shape[0] = queries.size();
  ordered.row_labels.reset();
  return ordered;
}

}  // namespace sparsewire::cli
