#include "client/cli/compression_text.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/labels_text.h"
#include "client/cli/typography.h"
#include "core/error.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {
namespace {

std::string AxesText(const std::vector<int64_t>& shape) {
  if (shape.empty()) return "scalar";
  return absl::StrJoin(shape, " x ", [](std::string* out, int64_t n) { *out += CountText(n); });
}

std::string CopiedText(const std::vector<CopiedTensor>& tensors) {
  if (tensors.empty()) return "";
  Table table = {{"LEFT ALONE", "SHAPE", "DTYPE", "WHY"}};
  for (const auto& [name, shape, dtype, reason] : tensors) {
    table.push_back({name, AxesText(shape), dtype, reason});
  }
  return TableText(table, "lrll") + "\n";
}

std::string CompressedText(const std::vector<CompressedTensor>& tensors) {
  Table table = {{"COMPRESSED", "SHAPE", "DTYPE", "AS", "NON-ZEROS", "KEPT", "SIZE", "NOW", "ERROR",
                  "LARGEST DROPPED"}};
  for (const auto& [name, shape, dtype, pattern, layout, axis, report] : tensors) {
    const std::string form =
        pattern ? absl::StrCat(NameOf(*pattern), " ", NameOf(layout)) : "pruned";
    table.push_back({name, AxesText(shape), NameOf(dtype), axis == 0 ? form + ", axis 0" : form,
                     CountText(report.entries_before), CountText(report.entries_after),
                     BytesText(report.bytes_before), BytesText(report.bytes_after),
                     PercentText(report.relative_error, 1),
                     absl::StrFormat("%.4g", report.largest_dropped)});
  }
  return TableText(table, "lrllrrrrrr") + "\n";
}

}  // namespace

std::string CompressionText(const CompressOutcome& outcome) {
  std::string text = CopiedText(outcome.copied) + CompressedText(outcome.compressed);
  for (const std::string& glob : outcome.unmatched) {
    absl::StrAppend(&text, "Warning: no tensor's whole name matches ", Quoted(glob), "\n");
  }
  absl::StrAppend(&text, "Wrote ", Quoted(outcome.output), ": ", outcome.compressed.size(),
                  " compressed, ", outcome.copied.size(), " left alone; ",
                  BytesText(outcome.output_bytes), " from ", BytesText(outcome.input_bytes), "\n");
  const LabelFate labels = {.left_out = outcome.labels_left_out,
                            .in_edge_list = HoldsLabels(outcome.output)};
  return text + LeftOutText(labels, "convert the input with --save-");
}

}  // namespace sparsewire::cli
