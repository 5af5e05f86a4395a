#include "tests/bench/kernels/report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"

namespace sparsewire::bench {
namespace {

struct Speedups {
  double geometric_mean;
  const Measurement* worst;
};

std::map<int64_t, Speedups> ByWidth(const std::vector<Measurement>& measurements) {
  std::map<int64_t, std::vector<const Measurement*>> compared;
  for (const Measurement& each : measurements) {
    if (each.speedup()) compared[each.width].push_back(&each);
  }
  std::map<int64_t, Speedups> summary;
  for (const auto& [width, cases] : compared) {
    double logs = 0;
    for (const Measurement* each : cases) logs += std::log(*each->speedup());
    summary[width] = {std::exp(logs / static_cast<double>(cases.size())),
                      std::ranges::min(cases, {}, &Measurement::speedup)};
  }
  return summary;
}

double BytesPerEntry(const Measurement& m) {
  return static_cast<double>(m.ours.plan_bytes) /
         static_cast<double>(std::max<int64_t>(m.entries, 1));
}

// Counts the plan, x and y once each.
double BandwidthShare(const Measurement& m, double bandwidth) {
  return static_cast<double>(m.ours.plan_bytes + m.operand_bytes) / m.ours.seconds / bandwidth;
}

nlohmann::json ToJson(const Timing& timing) {
  return {{"kernel", timing.kernel}, {"seconds", timing.seconds}, {"bytes", timing.plan_bytes}};
}

}  // namespace

std::string Report::Heading() const {
  return absl::StrFormat(
      "%s, %s, copies at %.0f GB/s\n\n%-16s %4s  %-18s %9s %8s %8s %9s  %-18s %9s %8s\n", device,
      NameOf(dtype), bandwidth / 1e9, "matrix", "N", "kernel", "us", "plan ms", "B/entry",
      "bandwidth", "baseline", "us", "speed-up");
}

std::string Report::Line(const Measurement& m) const {
  std::string line =
      absl::StrFormat("%-16s %4d  %-18s %9.1f %8.1f %8.2f %8.0f%%", m.matrix, m.width,
                      m.ours.kernel, m.ours.seconds * 1e6, m.planning_seconds * 1e3,
                      BytesPerEntry(m), 100 * BandwidthShare(m, bandwidth));
  if (const auto speedup = m.speedup()) {
    const Timing& best = m.baselines.front();
    absl::StrAppendFormat(&line, "  %-18s %9.1f %7.2fx", best.kernel, best.seconds * 1e6, *speedup);
  }
  return line + "\n";
}

std::string Report::Summary() const {
  std::string text;
  for (const auto& [width, speedups] : ByWidth(measurements)) {
    absl::StrAppendFormat(&text, "N = %-4d geometric mean %.2fx, worst %.2fx on %s\n", width,
                          speedups.geometric_mean, *speedups.worst->speedup(),
                          speedups.worst->matrix);
  }
  return text;
}

std::string Report::Json() const {
  nlohmann::json json = {{"device", device}, {"dtype", NameOf(dtype)}, {"bandwidth", bandwidth}};
  for (const Measurement& m : measurements) {
    nlohmann::json baselines = nlohmann::json::array();
    for (const Timing& timing : m.baselines) baselines.push_back(ToJson(timing));
    json["cases"].push_back({{"matrix", m.matrix},
                             {"entries", m.entries},
                             {"width", m.width},
                             {"planning_seconds", m.planning_seconds},
                             {"bytes_per_entry", BytesPerEntry(m)},
                             {"bandwidth_share", BandwidthShare(m, bandwidth)},
                             {"ours", ToJson(m.ours)},
                             {"baselines", baselines}});
  }
  for (const auto& [width, speedups] : ByWidth(measurements)) {
    json["speedups"].push_back({{"width", width},
                                {"geometric_mean", speedups.geometric_mean},
                                {"worst", *speedups.worst->speedup()},
                                {"worst_matrix", speedups.worst->matrix}});
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace sparsewire::bench
