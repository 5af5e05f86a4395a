// Each scenario starts a server, and fails on a wrong answer, an error that nothing explains, a
// gauge that stays above 0, or a server that does not stop cleanly. None fails on a time or a rate.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "tests/load/report.h"

namespace sparsewire::load {

struct Setting {
  std::string backend;
  std::map<std::string, std::string> server_flags;  // They override the scenario's own.
  uint64_t seed = 1;
  int64_t rows = 0;  // Of each matrix.
  int64_t row_entries = 0;
  absl::Duration
      duration;  // Of each run, the most that a soak may take, or the least for replicas.

  // For curve and overload.
  int steps = 0;  // A call is a Multiply, or a Chain of this many.
  absl::Duration deadline;
  std::string chart;  // Where curve draws it, if anywhere.

  // For soak.
  int64_t calls = 1'000'000;
  int callers = 8;
  bool tight = false;  // The budgets for plans and for versions are half of the matrices' bytes.

  // For replicas.
  std::string route = "proxy";  // Or "list", which gives the SDK every address.
  std::string haproxy_config;
  bool failover = true;  // As in ClientOptions.
};

absl::Status Curve(const Setting& setting, Report& report);
absl::Status Overload(const Setting& setting, Report& report);
absl::Status Soak(const Setting& setting, Report& report);
absl::Status Replicas(const Setting& setting, Report& report);

}  // namespace sparsewire::load
