#include <array>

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

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const Options& options)
      : Backend(options, HostMemoryBytes(), Buffer::Allocate) {}

  absl::StatusOr<std::unique_ptr<Lane>> NewLane() override {
    return std::make_unique<CpuLane>(budgets());
  }

  const char* name() const override { return "cpu"; }
  std::string device() const override { return absl::StrCat(ThreadCount(), " CPU threads"); }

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
