#include "client/cli/label_files.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/canonical_csr.h"
#include "core/error.h"
#include "core/io/array_file.h"
#include "core/io/label_file.h"
#include "core/label_index.h"

namespace sparsewire::cli {
namespace {

// `axis` is "rows" or "columns", of which `source` has `extent`.
absl::Status CheckCount(const std::string& file, int64_t count, const std::string& source,
                        int64_t extent, const char* axis) {
  if (count == extent) return absl::OkStatus();
  const char* header = count == extent + 1 ? "; if its first line is a header, remove it" : "";
  const char* shape = HoldsLabels(source) ? "; an edge list may need --shape" : "";
  return Error(reason::kWrongLength, Quoted(file), " has ", count, " labels, but ", Quoted(source),
               " has ", extent, " ", axis, header, shape);
}

absl::StatusOr<Labels> ReadAxis(const std::string& file, const std::string& source, int64_t extent,
                                const char* axis) {
  ASSIGN_OR_RETURN(Labels labels, ReadLabels(file));
  RETURN_IF_ERROR(CheckCount(file, labels.size(), source, extent, axis));
  RETURN_IF_ERROR(Prefixed(Quoted(file) + ": ", LabelIndex::From(labels).status()));
  return labels;
}

absl::StatusOr<int64_t> CountLeftOut(const Array& array, bool is_edge_list, bool rows_saved,
                                     bool columns_saved) {
  const bool rows_at_risk = array.row_labels && !rows_saved;
  const bool columns_at_risk = array.column_labels && !columns_saved;
  if (!rows_at_risk && !columns_at_risk) return 0;
  const bool one_set = array.row_labels == array.column_labels;
  if (one_set && (rows_saved || columns_saved)) return 0;
  std::vector<bool> row_lost(array.rows(), true);
  std::vector<bool> column_lost(array.columns(), true);
  if (is_edge_list) {
    ASSIGN_OR_RETURN(const CanonicalCsr csr, CanonicalCsr::From(array));
    for (int64_t row = 0; row < csr.rows(); ++row) {
      row_lost[row] = csr.offsets()[row] == csr.offsets()[row + 1];
    }
    for (const int32_t column : csr.column_indices())
      (one_set ? row_lost : column_lost)[column] = false;
  }
  return (rows_at_risk ? std::ranges::count(row_lost, true) : 0) +
         (columns_at_risk && !one_set ? std::ranges::count(column_lost, true) : 0);
}

absl::Status CheckAllDiffer(const std::vector<std::string>& paths) {
  std::vector<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    std::error_code unreachable;  // Writing it will tell why.
    const std::filesystem::path normal = std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, unreachable), unreachable);
    if (!unreachable && std::ranges::count(seen, normal) > 0) {
      return Error(reason::kInvalidField, Quoted(path), " is named for two outputs");
    }
    seen.push_back(normal);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AttachLabels(const LabelFiles& files, const std::string& source, Array& array) {
  if (!files.any()) return absl::OkStatus();
  if (array.row_labels || array.column_labels) {
    return Error(reason::kInvalidField, Quoted(source),
                 " was read with labels of its own, so it takes no file of labels");
  }
  const bool is_vector = array.shape.size() == 1;
  if (files.columns && is_vector) {
    return Error(reason::kInvalidField, Quoted(source), " is a vector, which has only row labels");
  }
  if (const auto& file = files.both ? files.both : files.rows) {
    ASSIGN_OR_RETURN(array.row_labels, ReadAxis(*file, source, array.rows(), "rows"));
  }
  if (files.both && !is_vector) {
    RETURN_IF_ERROR(CheckCount(*files.both, array.rows(), source, array.columns(), "columns"));
    array.column_labels = array.row_labels;
  }
  if (files.columns) {
    ASSIGN_OR_RETURN(array.column_labels,
                     ReadAxis(*files.columns, source, array.columns(), "columns"));
  }
  return absl::OkStatus();
}

absl::StatusOr<LabelFate> SaveLabels(const LabelFiles& files, const std::string& output,
                                     const Array& array) {
  const std::optional<std::string>& rows = files.both ? files.both : files.rows;
  const bool lacks_rows = rows && !array.row_labels;
  if (lacks_rows || (files.columns && !array.column_labels)) {
    return Error(reason::kInvalidField, "the ", lacks_rows ? "rows" : "columns",
                 " have no labels to write to ", Quoted(lacks_rows ? *rows : *files.columns));
  }
  if (files.both && array.shape.size() == 2 && array.row_labels != array.column_labels) {
    return Error(reason::kInvalidField, "the rows and the columns do not have the same labels, so ",
                 Quoted(*files.both), " cannot stand for both; name a file for each that has some");
  }
  LabelFate fate;
  if (rows) fate.files.push_back(*rows);
  if (files.columns) fate.files.push_back(*files.columns);
  std::vector<std::string> outputs = fate.files;
  outputs.push_back(output);
  RETURN_IF_ERROR(CheckAllDiffer(outputs));
  fate.in_edge_list = HoldsLabels(output) && array.format != Format::kDense;
  ASSIGN_OR_RETURN(fate.left_out, CountLeftOut(array, fate.in_edge_list, rows.has_value(),
                                               files.columns.has_value()));
  if (rows) RETURN_IF_ERROR(WriteLabels(*rows, *array.row_labels));
  if (files.columns) RETURN_IF_ERROR(WriteLabels(*files.columns, *array.column_labels));
  return fate;
}

}  // namespace sparsewire::cli
