#include "client/cli/labels_text.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/typography.h"
#include "core/error.h"

namespace sparsewire::cli {

std::string LabelKindsText(const VersionInfo& version) {
  const std::optional<LabelKind> rows = version.row_labels;
  const std::optional<LabelKind> columns = version.column_labels;
  if (rows == columns || version.shape.size() == 1)
    return rows == LabelKind::kNone ? "" : NameOrUnknown(rows);
  std::vector<std::string> axes;
  if (rows != LabelKind::kNone) axes.push_back(absl::StrCat(NameOrUnknown(rows), " rows"));
  if (columns != LabelKind::kNone) axes.push_back(absl::StrCat(NameOrUnknown(columns), " columns"));
  return absl::StrJoin(axes, ", ");
}

std::string LeftOutText(const LabelFate& fate, absl::string_view flags) {
  if (fate.left_out == 0) return "";
  const absl::string_view prefix = flags.substr(flags.rfind("--"));
  return absl::StrCat(
      "Left out ", Counted(fate.left_out, "label", "labels"), ", as the file holds ",
      fate.in_edge_list ? "only those that have an entry" : "none", "; to save them, ", flags,
      "labels FILE, or ", prefix, "row-labels and ", prefix, "column-labels\n");
}

std::string LabelFateText(const LabelFate& fate, absl::string_view flags) {
  std::string text;
  for (const std::string& file : fate.files)
    absl::StrAppend(&text, "Wrote labels to ", Quoted(file), "\n");
  return text + LeftOutText(fate, flags);
}

std::string NodesWithoutEdgesText(int64_t count) {
  if (count == 0) return "";
  return absl::StrCat(
      Counted(count, "node has", "nodes have"),
      " no edge, but PageRank counts every node; --nodes labels leaves such nodes out\n");
}

}  // namespace sparsewire::cli
