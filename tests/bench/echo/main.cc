// Measures the floor of the wire: what gRPC alone makes of calls of a given size.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/parallel.h"
#include "core/sizes.h"
#include "proto/process_settings.h"
#include "tests/bench/echo/generated.h"
#include "tests/bench/echo/load.h"
#include "tests/bench/echo/serve.h"

namespace sparsewire::echo {
namespace {

// The keys are those of `sparsewire load --json`.
absl::Status Report(const LoadOptions& options, const LoopResult& result) {
  if (!result.first_failure.ok()) return result.first_failure;
  const Latencies& latencies = result.latencies;
  nlohmann::ordered_json report = {{"bytes", options.bytes},
                                   {"concurrency", options.concurrency},
                                   {"connections", options.connections},
                                   {"seconds", absl::ToDoubleSeconds(result.elapsed)},
                                   {"calls", latencies.count()},
                                   {"calls_per_second", result.calls_per_second()}};
  for (const auto& [key, latency] : {std::pair("mean", latencies.mean()),
                                     {"p50", latencies.Percentile(50)},
                                     {"p90", latencies.Percentile(90)},
                                     {"p99", latencies.Percentile(99)},
                                     {"max", latencies.max()}}) {
    report["latency_seconds"][key] = absl::ToDoubleSeconds(latency);
  }
  std::cout << report << '\n';
  return absl::OkStatus();
}

void Declare(CLI::App& app, LoadOptions& options) {
  app.add_option("ADDRESS", options.address, "What serve printed")->required();
  app.add_option("--bytes", options.bytes, "The size of each request and reply")
      ->required()
      ->check(CLI::Range(int64_t{0}, 256 * kMiB));
  app.add_option("--concurrency", options.concurrency, "Callers")->check(CLI::Range(1, 10'000));
  app.add_option("--connections", options.connections, "Connections")->check(CLI::Range(1, 64));
  app.add_option_function<std::string>(
      "--duration",
      [&options](const std::string& text) {
        if (absl::ParseDuration(text, &options.duration)) return;
        throw CLI::ValidationError("--duration", "give a duration such as 5s");
      },
      "How long (default: 5s)");
}

int Main(int argc, char** argv) {
  CLI::App program("gRPC echoes, and a load for them.", "sparsewire-echo");
  program.require_subcommand(1);
  program.option_defaults()->always_capture_default();

  int threads = std::max(1, ThreadCount() / 2);
  CLI::App& serve = *program.add_subcommand("serve", "Print an address, and echo calls to it");
  serve.add_option("--threads", threads, "Completion queues")->check(CLI::Range(1, 1024));

  LoadOptions load;
  CLI::App& loader = *program.add_subcommand("load", "Print calls a second and latency as JSON");
  Declare(loader, load);

  std::string kind = "raw";
  for (CLI::App* each : {&serve, &loader}) {
    each->add_option("--kind", kind,
                     "protobuf is generated code with gRPC's and malloc's defaults, and one caller")
        ->check(CLI::IsMember({"raw", "protobuf", "tuned-protobuf"}));
  }

  CLI11_PARSE(program, argc, argv);
  const bool raw = kind == "raw";
  const bool tuned = kind != "protobuf";
  if (tuned) TuneProcessForCalls();
  if (!raw) load.concurrency = load.connections = 1;
  const absl::Status status = serve.parsed()
                                  ? (raw ? ServeRaw(threads) : ServeGenerated(tuned))
                                  : Report(load, raw ? LoadRaw(load) : LoadGenerated(load, tuned));
  if (!status.ok()) std::cerr << "sparsewire-echo: " << status << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace sparsewire::echo

int main(int argc, char** argv) { return sparsewire::echo::Main(argc, argv); }
