#include "tests/bench/kernels/text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/error.h"

namespace sparsewire::bench {
namespace {

std::string Served(const Measurement& m) {
  const Timing* ours = Fastest(m.ours);
  if (ours == nullptr) return "";
  return absl::StrFormat("  %-18s %9.1f %8.1f %7.2f %8.0f%%", ours->label(), ours->seconds * 1e6,
                         ours->planning_seconds * 1e3, m.BytesPerEntry(*ours),
                         100 * m.BandwidthShare(*ours));
}

std::string AllKernels(const Measurement& m) {
  std::string text;
  const Timing* fastest = Fastest(m.ours);
  for (const Timing& each : m.ours) {
    if (each.variant == 0) {
      absl::StrAppendFormat(&text, " | %s %.2fB %.0fms:", each.kernel, m.BytesPerEntry(each),
                            each.planning_seconds * 1e3);
    }
    if (each.failure.empty()) {
      absl::StrAppendFormat(&text, " %.*f%s", each.seconds < 100e-6 ? 1 : 0, each.seconds * 1e6,
                            &each == fastest ? "*" : "");
    } else {
      text += " failed";
    }
  }
  return text;
}

std::string Failures(absl::string_view verdict, std::span<const Timing> timings) {
  std::string text;
  for (const Timing& each : timings) {
    if (each.failure.empty()) continue;
    absl::StrAppend(&text, "  ", verdict, " ", each.label(), ": ", each.failure, "\n");
  }
  return text;
}

}  // namespace

std::string Heading(const Results& results, double bandwidth) {
  return absl::StrFormat(
      "%s, copies at %.0f GB/s\n\n%-9s %-20.20s %-11s %4s %8s  %-18s %9s%s\n", results.title(),
      bandwidth / 1e9, "set", "matrix", "work", "N", "speed-up", "baseline", "us",
      results.every_kernel ? " | kernel, bytes an entry, time to build: us of each variant"
                           : absl::StrFormat("  %-18s %9s %8s %7s %9s", "kernel", "us", "plan ms",
                                             "B/entry", "bandwidth"));
}

std::string Lines(const Measurement& m, bool every_kernel) {
  const Timing* baseline = Fastest(m.baselines);
  return absl::StrFormat(
      "%-9s %-20.20s %-11s %4d %8s  %-18s %9s%s\n%s%s", m.set, Printable(m.matrix), m.work, m.width,
      m.speedup() ? absl::StrFormat("%.2fx", *m.speedup()) : "-",
      baseline != nullptr ? baseline->kernel : "-",
      baseline != nullptr ? absl::StrFormat("%.1f", baseline->seconds * 1e6) : "-",
      every_kernel ? AllKernels(m) : Served(m), Failures("FAILED", m.ours),
      Failures("left out", m.baselines));
}

std::string SummaryLines(const Results& results) {
  std::string text;
  for (const Summary& summary : Summarize(results.measurements)) {
    const Measurement& worst = summary.worst();
    absl::StrAppendFormat(&text, "%-9s %-25s geometric mean %.2fx of %2d, worst %.2fx on %s",
                          summary.set, summary.label(), summary.geometric_mean(),
                          summary.cases.size(), *worst.speedup(), Printable(worst.matrix));
    if (summary.widths.size() > 1) {
      absl::StrAppend(&text, " at ", worst.width, "; by width");
      for (const Summary& part : SplitByWidth(summary)) {
        absl::StrAppendFormat(&text, " %.2fx", part.geometric_mean());
      }
    }
    text += "\n";
  }
  return text;
}

std::string Printable(const std::string& name) {
  return std::ranges::all_of(name, absl::ascii_isprint) ? name : Quoted(name);
}

}  // namespace sparsewire::bench
