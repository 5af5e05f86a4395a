#include "tests/bench/kernels/markdown.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/bench/kernels/text.h"

namespace sparsewire::bench {
namespace {

using Cells = std::vector<std::string>;

std::string Escaped(const std::string& text) {
  const std::string printable = Printable(text);
  std::string escaped;
  for (size_t i = 0; i < printable.size(); ++i) {
    // An underscore inside a word is only text.
    const bool inside = i > 0 && absl::ascii_isalnum(printable[i - 1]);
    if (absl::StrContains(inside ? "\\`*[]<>|&~$" : "\\`*[]<>|&~$_", printable[i])) escaped += '\\';
    escaped += printable[i];
  }
  return escaped;
}

std::string Row(const Cells& cells) {
  const auto escape = [](std::string* row, const std::string& cell) { *row += Escaped(cell); };
  return "| " + absl::StrJoin(cells, " | ", escape) + " |\n";
}

std::string Head(const Cells& cells) {
  return "\n" + Row(cells) + "|" + absl::StrJoin(Cells(cells.size(), "---"), "|") + "|\n";
}

std::string Times(double speedup) { return absl::StrFormat("%.2fx", speedup); }

std::string SummaryTable(const std::vector<Summary>& summaries) {
  const Cells sets = Distinct(summaries, &Summary::set);
  Cells head = {"work"};
  for (const std::string& set : sets) head.insert(head.end(), {set, "worst"});
  std::string table = Head(head);
  for (const std::string& label : Distinct(summaries, &Summary::label)) {
    Cells cells(head.size());
    cells[0] = label;
    for (const Summary& summary : summaries) {
      if (summary.label() != label) continue;
      const size_t column = 1 + 2 * (std::ranges::find(sets, summary.set) - sets.begin());
      cells[column] = Times(summary.geometric_mean());
      cells[column + 1] = Times(*summary.worst().speedup());
    }
    table += Row(cells);
  }
  return table;
}

// A row for each matrix, and a column for each work and width.
std::string SetTable(const Results& results, const std::vector<Summary>& summaries,
                     const std::string& set) {
  std::vector<Summary> columns;
  for (const Summary& summary : summaries) {
    if (summary.set == set) std::ranges::move(SplitByWidth(summary), std::back_inserter(columns));
  }
  Cells head = {set};
  Cells means = {"geometric mean"};
  for (const Summary& column : columns) {
    const int64_t width = column.widths.front();
    head.push_back(width == 1 ? column.work : absl::StrCat(column.work, " ", width));
    means.push_back(Times(column.geometric_mean()));
  }
  std::vector<Measurement> cases = results.measurements;
  std::erase_if(cases, [&](const Measurement& each) { return each.set != set; });
  std::string table = Head(head);
  for (const std::string& matrix : Distinct(cases, &Measurement::matrix)) {
    Cells cells = {matrix};
    for (const Summary& column : columns) {
      const auto found = std::ranges::find(column.cases, matrix, &Measurement::matrix);
      cells.push_back(found == column.cases.end() ? "" : Times(*(*found)->speedup()));
    }
    table += Row(cells);
  }
  return table + Row(means);
}

std::string DetailTable(const Summary& summary) {
  std::string table = Head({summary.set + ", " + summary.work, "N", "kernel", "us", "baseline",
                            "us", "speed-up", "planning ms", "bytes an entry", "bandwidth"});
  for (const Measurement* each : summary.cases) {
    const Timing& ours = *Fastest(each->ours);
    const Timing& baseline = *Fastest(each->baselines);
    table += Row({each->matrix, absl::StrCat(each->width), ours.label(),
                  absl::StrFormat("%.1f", ours.seconds * 1e6), baseline.kernel,
                  absl::StrFormat("%.1f", baseline.seconds * 1e6), Times(*each->speedup()),
                  absl::StrFormat("%.0f", ours.planning_seconds * 1e3),
                  absl::StrFormat("%.2f", each->BytesPerEntry(ours)),
                  absl::StrFormat("%.0f%%", 100 * each->BandwidthShare(ours))});
  }
  return table;
}

}  // namespace

std::string Markdown(const Results& results, std::span<const std::string> detailed_works) {
  const std::vector<Summary> summaries = Summarize(results.measurements);
  std::string text = Escaped(results.title()) + ", as geometric means:\n" + SummaryTable(summaries);
  for (const std::string& set : Distinct(summaries, &Summary::set)) {
    text += SetTable(results, summaries, set);
  }
  for (const Summary& summary : summaries) {
    if (std::ranges::count(detailed_works, summary.work) > 0) text += DetailTable(summary);
  }
  return text;
}

}  // namespace sparsewire::bench
