#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "client/cpp/endpoint.h"
#include "tests/e2e/process.h"
#include "tests/load/report.h"
#include "tests/load/scenarios.h"

namespace sparsewire {
class Server;
}

namespace sparsewire::load {

inline constexpr const char* kResidentSet = "process_resident_memory_bytes";

// Eventually, with pauses, since scrapes would slow the work that is awaited.
bool Soon(absl::FunctionRef<bool()> holds);

absl::Status CheckExit(const Outcome& server);

// The server under load, on loopback and with a store of its own. As Server does, it throws if the
// server does not start or cannot be scraped.
class Target {
 public:
  Target(const Setting& setting, std::map<std::string, std::string> flags);
  ~Target();

  Endpoint endpoint(const std::string& token = "") const;

  // Notes which server this is.
  absl::StatusOr<Client> Connect(Report& report, const ClientOptions& options = {}) const;

  // `series` is named as /metrics prints it.
  int64_t Metric(const std::string& series) const;

  // Fails if the gauge stays above 0 for a minute.
  absl::Status AwaitZero(const std::string& gauge) const;

  // The same for every gauge of calls and of tuning.
  absl::Status AwaitRest() const;

  // Awaits rest, and then a clean exit on SIGTERM.
  absl::Status Finish(Report& report);

 private:
  std::unique_ptr<Server> server_;
};

}  // namespace sparsewire::load
