#include "tests/bench/kernels/measurement.h"

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sparsewire::bench {

std::string Timing::label() const {
  return variant == 0 ? kernel : absl::StrCat(kernel, "/", variant);
}

const Timing* Fastest(std::span<const Timing> timings) {
  const Timing* fastest = nullptr;
  for (const Timing& each : timings) {
    if (!each.failure.empty()) continue;
    if (fastest == nullptr || each.seconds < fastest->seconds) fastest = &each;
  }
  return fastest;
}

std::optional<double> Measurement::speedup() const {
  const Timing* own = Fastest(ours);
  const Timing* baseline = Fastest(baselines);
  if (own == nullptr || baseline == nullptr) return std::nullopt;
  return baseline->seconds / own->seconds;
}

int64_t Measurement::failures() const {
  return std::ranges::count_if(ours, [](const Timing& each) { return !each.failure.empty(); });
}

double Measurement::BytesPerEntry(const Timing& timing) const {
  return static_cast<double>(timing.plan_bytes) / static_cast<double>(entries);
}

double Measurement::BandwidthShare(const Timing& timing) const {
  return static_cast<double>(timing.plan_bytes + operand_bytes) / timing.seconds / bandwidth;
}

std::string Results::title() const {
  if (against.empty()) return "Times on " + device;
  return absl::StrCat(every_kernel ? "The best kernel's speed-up" : "Speed-up", " over ", against,
                      " on ", device);
}

double Summary::geometric_mean() const {
  double logs = 0;
  for (const Measurement* each : cases) logs += std::log(*each->speedup());
  return std::exp(logs / static_cast<double>(cases.size()));
}

const Measurement& Summary::worst() const {
  return *std::ranges::min(cases, {}, &Measurement::speedup);
}

std::string Summary::label() const {
  return absl::StrCat(work, ", N = ", absl::StrJoin(widths, ", "));
}

std::vector<Summary> Summarize(std::span<const Measurement> measurements) {
  std::vector<Summary> summaries;
  for (const Measurement& each : measurements) {
    if (!each.speedup()) continue;
    auto summary = std::ranges::find_if(summaries, [&](const Summary& known) {
      return known.set == each.set && known.work == each.work;
    });
    if (summary == summaries.end()) summary = summaries.insert(summary, {each.set, each.work});
    if (!absl::c_linear_search(summary->widths, each.width)) summary->widths.push_back(each.width);
    summary->cases.push_back(&each);
  }
  return summaries;
}

std::vector<Summary> SplitByWidth(const Summary& summary) {
  std::vector<Summary> parts;
  for (const int64_t width : summary.widths) {
    Summary& part = parts.emplace_back(summary);
    part.widths = {width};
    std::erase_if(part.cases, [&](const Measurement* each) { return each->width != width; });
  }
  return parts;
}

}  // namespace sparsewire::bench
