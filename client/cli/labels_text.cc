#include "client/cli/labels_text.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/typography.h"
#include "core/error.h"
#include "core/io/array_file.h"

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

std::string LeftOutText(const std::string& output, int64_t count, absl::string_view flags) {
  if (count == 0) return "";
  const absl::string_view prefix = flags.substr(flags.rfind("--"));
  return absl::StrCat("Left out ", Counted(count, "label", "labels"), ", as the file holds ",
                      HoldsLabels(output) ? "only those that have an entry" : "none",
                      "; to save them, ", flags, "labels FILE, or ", prefix, "row-labels and ",
                      prefix, "column-labels\n");
}

std::string LabelFateText(const std::string& output, const LabelFate& fate,
                          absl::string_view flags) {
  std::string text;
  for (const std::string& file : fate.files)
    absl::StrAppend(&text, "Wrote labels to ", Quoted(file), "\n");
  return text + LeftOutText(output, fate.left_out, flags);
}

std::string NodesWithoutEdgesText(int64_t count) {
  if (count == 0) return "";
  return absl::StrCat(
      Counted(count, "node has", "nodes have"),
      " no edge, but PageRank counts every node; --nodes labels leaves such nodes out\n");
}

}  // namespace sparsewire::cli
