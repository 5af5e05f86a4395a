// Puts a server of its own under load, and checks every answer.

#include <CLI/CLI.hpp>
#include <array>
#include <fstream>
#include <iostream>

#include "absl/strings/match.h"
#include "client/cli/typography.h"
#include "core/error.h"
#include "proto/process_settings.h"
#include "tests/load/rotation.h"
#include "tests/load/scenarios.h"

namespace sparsewire::load {
namespace {

struct Size {
  int64_t rows;
  int64_t row_entries;
  int steps;
  absl::Duration duration;
  absl::Duration deadline;
};

struct Scenario {
  const char* name;
  const char* help;
  absl::Status (*run)(const Setting&, Report&);
  Size cpu;
  Size cuda;
};

using absl::Milliseconds;
using absl::Seconds;

// The sizes make the lanes the bottleneck. A GPU needs long chains for that, since it multiplies
// faster than gRPC carries x.
constexpr std::array<Scenario, 4> kScenarios = {{
    {"curve",
     "Latency and goodput against load",
     Curve,
     {4096, 1024, 1, Seconds(5), Milliseconds(250)},
     {4096, 1024, 128, Milliseconds(1500), Milliseconds(250)}},
    {"overload",
     "Three times capacity, beside a light caller",
     Overload,
     {1024, 256, 64, Seconds(10), Seconds(1)},
     {4096, 1024, 128, Milliseconds(3500), Milliseconds(500)}},
    {"soak",
     "Mixed calls, bad input, cancellations and writes",
     Soak,
     {128, 64, 1, absl::Minutes(30)},
     {4096, 256, 1, Seconds(20)}},
    {"replicas",
     "Three servers on MinIO, through a kill, a drain and a pause of the store",
     Replicas,
     {1024, 256, 1, absl::Minutes(2)},
     {1024, 256, 1, absl::Minutes(2)}},
}};

void AddDuration(CLI::App& app, const char* name, absl::Duration& duration, const char* help) {
  const auto parse = [name, &duration](const std::string& text) {
    const std::optional<absl::Duration> parsed = cli::ParseDuration(text);
    if (!parsed) throw CLI::ValidationError(name, "give a duration such as 500ms or 5s");
    duration = *parsed;
  };
  app.add_option_function<std::string>(name, parse, help)->type_name("TIME");
}

void AddServerFlags(CLI::App& app, Setting& setting) {
  const auto parse = [&setting](const std::vector<std::string>& words) {
    std::string flag;
    for (const std::string& word : words) {
      const bool is_flag = absl::StartsWith(word, "--");
      if (absl::StartsWith(word, "--listen") || absl::StartsWith(word, "--http")) {
        throw CLI::ValidationError(word, "the server stays on loopback ports of its own");
      }
      if (is_flag) flag = word;
      setting.server_flags[flag] = is_flag ? "" : word;
    }
  };
  app.add_option_function<std::vector<std::string>>("SERVER_FLAGS", parse,
                                                    "After --, such as --max-batch 1");
}

void DeclareReplicas(CLI::App& app, Setting& setting) {
  app.get_option("--backend")->envname("SPARSEWIRE_TEST_BACKEND");
  AddDuration(app, "--duration", setting.duration, "Of all phases together, at the least");
  app.add_option("--route", setting.route, "Through HAProxy, or by the SDK's list of addresses")
      ->check(CLI::IsMember({"proxy", "list"}))
      ->capture_default_str();
  app.add_option("--haproxy-config", setting.haproxy_config, "In place of the checkout's")
      ->check(CLI::ExistingFile);
  app.add_flag("!--no-failover", setting.failover, "The SDK repeats no call, so the run fails");
}

void Declare(CLI::App& app, const Scenario& scenario, Setting& setting, std::string& json) {
  app.add_option("--backend", setting.backend, "It also chooses the default sizes")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->default_val("cpu");
  app.add_option("--seed", setting.seed, "Of matrices, calls and arrivals")->capture_default_str();
  app.add_option("--json", json, "A file for the report");
  app.add_option("--rows", setting.rows, "Of each square matrix; rounded up to be even")
      ->check(CLI::Range(64, 1 << 16));
  app.add_option("--row-entries", setting.row_entries, "The entries in a row")
      ->check(CLI::Range(int64_t{2}, kMostRowEntries));
  AddServerFlags(app, setting);
  if (scenario.run == Replicas) return DeclareReplicas(app, setting);
  if (scenario.run == Soak) {
    AddDuration(app, "--duration", setting.duration, "Stop early after this long");
    app.add_option("--calls", setting.calls, "How many")
        ->check(CLI::Range(1, 1'000'000'000))
        ->capture_default_str();
    app.add_option("--callers", setting.callers, "Threads that make them")
        ->check(CLI::Range(1, 256))
        ->capture_default_str();
    app.add_flag("--tight", setting.tight, "Give the server memory for half of the matrices");
    return;
  }
  AddDuration(app, "--duration", setting.duration, "Of each run");
  AddDuration(app, "--deadline", setting.deadline, "Of each call");
  app.add_option("--steps", setting.steps, "Products in a call")->check(CLI::Range(1, 256));
  if (scenario.run == Curve) app.add_option("--chart", setting.chart, "A file for an SVG chart");
}

void FillIn(Setting& setting, const Size& size) {
  setting.rows = setting.rows == 0 ? size.rows : setting.rows + setting.rows % 2;
  if (setting.row_entries == 0) setting.row_entries = size.row_entries;
  if (setting.steps == 0) setting.steps = size.steps;
  if (setting.duration == absl::ZeroDuration()) setting.duration = size.duration;
  if (setting.deadline == absl::ZeroDuration()) setting.deadline = size.deadline;
}

// A scenario that fails still reports what it had found.
absl::Status Run(const Scenario& scenario, const Setting& setting, const std::string& json) {
  Report report;
  report.Note({{"scenario", scenario.name},
               {"seed", absl::StrCat(setting.seed)},
               {"rows", setting.rows},
               {"row_entries", setting.row_entries}});
  if (scenario.run == Curve || scenario.run == Overload) {
    report.Note({{"steps", int64_t{setting.steps}},
                 {"run_seconds", absl::ToDoubleSeconds(setting.duration)},
                 {"deadline_ms", absl::ToDoubleMilliseconds(setting.deadline)}});
  }
  absl::Status status;
  try {
    status = scenario.run(setting, report);
  } catch (const std::exception& error) {
    status = absl::UnavailableError(error.what());
  }
  report.Note({{"verdict", status.ok() ? "passed" : "failed"}});
  std::cout << report.Text();
  if (!json.empty() && !(std::ofstream(json) << report.Json() << std::flush)) {
    status.Update(absl::UnavailableError("cannot write " + Quoted(json)));
  }
  return status;
}

int Main(int argc, char** argv) {
  TuneProcessForCalls();
  CLI::App program("Puts a server of its own under load, and checks every answer.",
                   "sparsewire-load");
  program.require_subcommand(1);
  Setting setting;
  std::string json;
  const Scenario* chosen = nullptr;
  for (const Scenario& scenario : kScenarios) {
    CLI::App& app = *program.add_subcommand(scenario.name, scenario.help);
    Declare(*app.callback([&] { chosen = &scenario; }), scenario, setting, json);
  }
  CLI11_PARSE(program, argc, argv);
  FillIn(setting, setting.backend == "cuda" ? chosen->cuda : chosen->cpu);
  const absl::Status status = Run(*chosen, setting, json);
  if (!status.ok()) std::cerr << "sparsewire-load: " << status << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace sparsewire::load

int main(int argc, char** argv) { return sparsewire::load::Main(argc, argv); }
