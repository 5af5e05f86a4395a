#include "tests/bench/kernels/report.h"

#include <algorithm>
#include <iostream>
#include <tuple>

#include "core/error.h"
#include "core/io/file.h"
#include "tests/bench/kernels/chart.h"
#include "tests/bench/kernels/json.h"
#include "tests/bench/kernels/markdown.h"

namespace sparsewire::bench {
namespace {

auto KeyOf(const Measurement& m) { return std::tie(m.set, m.matrix, m.work, m.width); }

absl::StatusOr<Results> Merge(std::span<const std::string> files) {
  ASSIGN_OR_RETURN(Results merged, ReadResults(files.front()));
  for (const std::string& file : files.subspan(1)) {
    ASSIGN_OR_RETURN(const Results run, ReadResults(file));
    if (run.title() != merged.title()) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(file), " and ", Quoted(files.front()),
          " differ in their device, their baselines or --every-kernel, so they make no one table"));
    }
    for (const Measurement& each : run.measurements) {
      const auto earlier = std::ranges::find(merged.measurements, KeyOf(each), KeyOf);
      if (earlier == merged.measurements.end()) {
        merged.measurements.push_back(each);
      } else {
        *earlier = each;
      }
    }
  }
  return merged;
}

bool Admits(std::span<const std::string> list, const std::string& name) {
  return list.empty() || std::ranges::count(list, name) > 0;
}

}  // namespace

absl::Status Report(const ReportOptions& options) {
  ASSIGN_OR_RETURN(Results results, Merge(options.files));
  std::erase_if(results.measurements, [&](const Measurement& each) {
    return !Admits(options.sets, each.set) || !Admits(options.works, each.work);
  });
  // To leave such a case out would flatter the means.
  for (const Measurement& each : results.measurements) {
    if (each.failures() == 0) continue;
    return absl::DataLossError(absl::StrCat("a kernel failed on ", Quoted(each.matrix), " in ",
                                            Quoted(each.work), ": add a later run of that case"));
  }
  if (Summarize(results.measurements).empty()) {
    return absl::InvalidArgumentError("no chosen case has a baseline to be compared with");
  }
  std::cout << Markdown(results, options.detailed_works);
  if (options.chart.empty()) return absl::OkStatus();
  return WriteFile(options.chart, absl::Cord(Chart(results)));
}

}  // namespace sparsewire::bench
