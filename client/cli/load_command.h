#pragma once

#include <string>

#include "client/cli/closed_loop.h"
#include "client/cli/service_tally.h"
#include "client/cpp/client.h"

namespace sparsewire::cli {

struct LoadArguments {
  std::string reference;
  int concurrency = 16;
  int connections = 0;  // Those of the client. The command line replaces 0 with a default.
  absl::Duration duration = absl::Seconds(10);
  int64_t width = 1;
  bool transpose = false;
};

struct LoadReport {
  LoadArguments arguments;
  std::string name;
  VersionInfo version;
  LoopResult loop;
  ServiceTally service;
  int64_t refusals = 0;  // For overload. The pause before each retry counts as latency.
};

// Multiplies from many callers at once, and checks every answer. Each caller first makes one call
// that is left out of the figures. A call that is refused for overload is made again, and fails
// only if its deadline comes first. A failed call or a wrong answer ends the run, and is in the
// report.
absl::StatusOr<LoadReport> Run(const Client& client, const LoadArguments& arguments);

}  // namespace sparsewire::cli
