#include "tests/serving/observations.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>

#include "absl/strings/match.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

std::optional<int64_t> StatusField(const std::filesystem::path& process, const std::string& key) {
  std::ifstream status(process / "status");
  for (std::string line; std::getline(status, line);) {
    if (absl::StartsWith(line, key)) return std::stoll(line.substr(key.size()));
  }
  return std::nullopt;
}

}  // namespace

testing::AssertionResult Reaches(const Server& server, const std::string& series, double value) {
  std::optional<double> seen;
  if (Eventually([&] { return (seen = server.Metric(series)) == value; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << series << " stays at " << testing::PrintToString(seen);
}

testing::AssertionResult ComesToRest(const Server& server) {
  for (const char* gauge : {"sparsewire_admitted_calls", "sparsewire_admitted_bytes",
                            "sparsewire_queued_calls", "sparsewire_queued_bytes",
                            "sparsewire_tunings", R"(sparsewire_memory_bytes{use="workspace"})"}) {
    if (testing::AssertionResult reached = Reaches(server, gauge, 0); !reached) return reached;
  }
  return testing::AssertionSuccess();
}

pid_t ServerProcessId() {
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    if (StatusField(process, "PPid:") == getpid()) return std::stoi(process.filename());
  }
  throw std::runtime_error("the test is running no program");
}

int64_t PeakResidentBytes() {
  return StatusField("/proc/" + std::to_string(ServerProcessId()), "VmHWM:").value() * kKiB;
}

}  // namespace sparsewire
