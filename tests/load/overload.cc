// What is left of the best goodput at three times that load, and what a light caller then gets.
#include <algorithm>
#include <array>
#include <fstream>
#include <future>

#include "tests/load/driver.h"
#include "tests/load/periodic.h"
#include "tests/load/scenarios.h"
#include "tests/load/target.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire::load {
namespace {

constexpr const char* kGreedyToken = "the-greedy-callers-token";
constexpr const char* kLightToken = "the-light-callers-token";

constexpr std::array<int64_t, 1> kWidths = {16};
constexpr std::array kCallers = {4, 16, 32, 64};
constexpr std::array kLoads = {1.1, 1.5};
constexpr double kGreedyLoad = 3;
constexpr double kLightLoad = 0.1;
constexpr absl::Duration kPauseBetweenScrapes = absl::Milliseconds(50);

absl::StatusOr<double> FindPeak(Driver& driver, Report& report) {
  double peak = 0;
  const auto note = [&](const std::string& run, const absl::StatusOr<Figures>& figures) {
    RETURN_IF_ERROR(figures.status());
    report.AddRow("runs", figures->After({{"run", run}}));
    peak = std::max(peak, figures->goodput);
    return absl::OkStatus();
  };
  for (const int callers : kCallers) {
    RETURN_IF_ERROR(note(absl::StrCat(callers, " callers"), driver.RunClosed(callers)));
  }
  for (const double load : kLoads) {
    RETURN_IF_ERROR(note(absl::StrCat(load, "x"), driver.RunOpen(load * peak)));
  }
  return peak;
}

double Ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

absl::Status Flood(Driver& greedy_driver, Driver& light_driver, double peak, Report& report) {
  auto beside = std::async(std::launch::async, &Driver::RunOpen, &light_driver, kLightLoad * peak);
  ASSIGN_OR_RETURN(const Figures greedy, greedy_driver.RunOpen(kGreedyLoad * peak));
  ASSIGN_OR_RETURN(const Figures light, beside.get());
  report.AddRow("runs", greedy.After({{"run", absl::StrCat(kGreedyLoad, "x, greedy")}}));
  report.AddRow("runs", light.After({{"run", absl::StrCat(kLightLoad, "x, light")}}));
  const double goodput = greedy.goodput + light.goodput;
  peak = std::max(peak, goodput);
  report.Note(
      {{"peak_goodput", peak},
       {"load_reached", Ratio(greedy.offered + light.offered, peak)},
       {"goodput", goodput},
       {"kept_share", Ratio(goodput, peak)},
       {"light_served_share", Ratio(light.goodput, light.goodput + light.refused + light.late)}});
  return absl::OkStatus();
}

}  // namespace

absl::Status Overload(const Setting& setting, Report& report) {
  const ScratchDirectory secrets;
  const std::string tokens = secrets.path() / "tokens";
  std::ofstream(tokens) << kGreedyToken << " greedy write *\n" << kLightToken << " light read *\n";
  // A call is charged for its result and its workspace too, so the flood would pass this.
  const int64_t budget = 1024 * setting.rows * kWidths[0] * SizeOf(DType::kF32);
  Target target(setting, {{"--tokens", tokens}, {"--max-admitted-bytes", absl::StrCat(budget)}});
  ASSIGN_OR_RETURN(const Client client, target.Connect(report, {.token = kGreedyToken}));

  // With one matrix, the light caller has no queue of its own to hide in.
  Traffic traffic(setting.steps);
  const Rotation matrix = {DType::kF32, setting.rows, setting.row_entries, setting.seed};
  RETURN_IF_ERROR(traffic.Add(client, matrix, kWidths).status());
  RETURN_IF_ERROR(target.AwaitRest());
  report.Note({{"first_resident_set_bytes", target.Metric(kResidentSet)}});

  int64_t most_admitted = 0;
  int64_t most_resident = 0;
  Periodic watch(kPauseBetweenScrapes, [&] {
    most_admitted = std::max(most_admitted, target.Metric("sparsewire_admitted_bytes"));
    most_resident = std::max(most_resident, target.Metric(kResidentSet));
    return absl::OkStatus();
  });
  Driver greedy(setting, traffic, target.endpoint(kGreedyToken), setting.seed);
  Driver light(setting, traffic, target.endpoint(kLightToken), ~setting.seed);
  ASSIGN_OR_RETURN(const double peak, FindPeak(greedy, report));
  RETURN_IF_ERROR(Flood(greedy, light, peak, report));
  RETURN_IF_ERROR(watch.Stop());
  report.Note({{"peak_admitted_bytes", most_admitted}, {"peak_resident_set_bytes", most_resident}});
  return target.Finish(report);
}

}  // namespace sparsewire::load
