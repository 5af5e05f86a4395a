// Latency and goodput against load, with mixed matrices and widths, and some writes.
#include <algorithm>
#include <array>
#include <fstream>

#include "tests/load/chart.h"
#include "tests/load/driver.h"
#include "tests/load/periodic.h"
#include "tests/load/scenarios.h"
#include "tests/load/target.h"

namespace sparsewire::load {
namespace {

constexpr std::array<int64_t, 6> kWidths = {1, 1, 2, 4, 8, 16};
constexpr std::array kCallers = {1, 4, 16, 64, 256};
constexpr std::array kLoads = {0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.5, 2.0, 3.0};
constexpr absl::Duration kPauseBetweenWrites = absl::Milliseconds(250);

absl::Status RunAll(Driver& driver, Chart& chart, Report& report) {
  for (const int callers : kCallers) {
    ASSIGN_OR_RETURN(const Figures figures, driver.RunClosed(callers));
    report.AddRow("closed_loop", figures.After({{"callers", int64_t{callers}}}));
    chart.capacity = std::max(chart.capacity, figures.goodput);
  }
  report.Note({{"capacity", chart.capacity}});
  for (const double load : kLoads) {
    ASSIGN_OR_RETURN(const Figures figures, driver.RunOpen(load * chart.capacity));
    report.AddRow("open_loop",
                  figures.After({{"load", load}, {"intended", load * chart.capacity}}));
    chart.runs.push_back(figures);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Curve(const Setting& setting, Report& report) {
  Target target(setting, {});
  ASSIGN_OR_RETURN(const Client client, target.Connect(report));

  // Each matrix has half the entries of the one before. The last is the one that is rewritten.
  Traffic traffic(setting.steps);
  Rotation matrix = {
      .rows = setting.rows, .row_entries = 2 * setting.row_entries, .seed = setting.seed};
  History* rewritten = nullptr;
  for (const DType dtype : {DType::kF32, DType::kF64, DType::kF16, DType::kF32}) {
    matrix = {dtype, matrix.rows, matrix.row_entries / 2, matrix.seed + 1};
    ASSIGN_OR_RETURN(rewritten, traffic.Add(client, matrix, kWidths));
  }
  RETURN_IF_ERROR(target.AwaitRest());

  // Two versions take turns, as ever new ones would keep a lane tuning throughout.
  int64_t writes = 0;
  Periodic writer(kPauseBetweenWrites, [&] {
    Rotation next = matrix;
    next.seed += ++writes % 2;
    return rewritten->Put(client, next);
  });
  ASSIGN_OR_RETURN(const ServerInfo info, client.Info());
  Chart chart = {.title = info.device, .deadline = setting.deadline};
  Driver driver(setting, traffic, target.endpoint(), setting.seed);
  RETURN_IF_ERROR(RunAll(driver, chart, report));
  RETURN_IF_ERROR(writer.Stop());
  report.Note({{"writes", writes}});

  if (!setting.chart.empty() && !(std::ofstream(setting.chart) << chart.Svg() << std::flush)) {
    return absl::UnavailableError("cannot write " + Quoted(setting.chart));
  }
  return target.Finish(report);
}

}  // namespace sparsewire::load
