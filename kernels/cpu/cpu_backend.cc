#include <array>
#include <fstream>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/host_memory.h"
#include "core/parallel.h"
#include "kernels/backends.h"
#include "kernels/cpu/cpu_lane.h"
#include "kernels/cpu/diagonals/diagonals_kernel.h"
#include "kernels/cpu/threaded_kernel.h"
#include "kernels/cpu/tiles/tiles_kernel.h"
#include "kernels/reference/reference_kernel.h"

namespace sparsewire {
namespace {

// Linux names no model on some architectures.
std::string ProcessorModel() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (absl::StartsWith(line, "model name")) return line.substr(line.find(": ") + 2);
  }
  return "unnamed processor";
}

// The host's memory also has to hold the calls in progress, and the versions as they are stored.
Backend::Options LeavingRoom(Backend::Options options) {
  if (options.workspace_bytes == 0) options.workspace_bytes = HostMemoryBytes() / 8;
  if (options.resident_bytes == kSaturated) options.resident_bytes = HostMemoryBytes() / 4;
  return options;
}

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const Options& options)
      : Backend(LeavingRoom(options), HostMemoryBytes(), Buffer::Allocate) {}

  absl::StatusOr<std::unique_ptr<Lane>> NewLane() override {
    return std::make_unique<CpuLane>(budgets());
  }

  const char* name() const override { return "cpu"; }
  std::string device() const override {
    return absl::StrCat(ProcessorModel(), ", ", ThreadCount(), " CPU threads");
  }

  // One product already takes every core. A second lane runs one while the first sends its replies.
  int useful_lanes() const override { return 2; }

  std::span<const Kernel> kernels() const override { return kernels_; }

 private:
  const std::array<Kernel, 4> kernels_ = {kThreadedKernel, kDiagonalsKernel, kTilesKernel,
                                          kReferenceKernel};
};

}  // namespace

std::unique_ptr<Backend> OpenCpuBackend(const Backend::Options& options) {
  return std::make_unique<CpuBackend>(options);
}

}  // namespace sparsewire
