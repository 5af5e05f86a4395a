// The server's log, on standard error. Everything else writes to it through spdlog.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sparsewire {

// `format` is "text" or "json", and `level` one of spdlog's names. Either way an entry is one line.
void StartLog(const std::string& format, const std::string& level);

// Fields that are empty are left out.
struct CallRecord {
  std::string request_id;
  std::string rpc;
  std::string principal;
  std::string peer;
  std::string name;  // That it wrote, or meant to.
  absl::Duration took;
};

// Logs the end of a call: a fault of the server's as an error, a refusal of access as a warning, a
// write as information, and the rest for debugging. Callers cannot flood the log with failures.
// `record` runs only if it is needed.
void LogCall(const absl::Status& status, bool wrote, absl::FunctionRef<CallRecord()> record);

}  // namespace sparsewire
