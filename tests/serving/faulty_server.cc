// The server, on the real back end, but with kernels that obey orders.h.

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/error.h"
#include "core/host_memory.h"
#include "server/serve.h"
#include "tests/serving/orders.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostKernels = 32;

// A kernel is built by a plain function, which can reach it in no other way.
std::unique_ptr<Backend> real_backend;

fs::path PathOf(const char* order) { return fs::path(std::getenv(orders::kVariable)) / order; }

void WaitWhileExists(const fs::path& path) {
  while (fs::exists(path)) absl::SleepFor(absl::Milliseconds(1));
}

void HoldIfTold() {
  static std::atomic<int> count = 0;
  const fs::path own = PathOf(orders::kHold) / std::to_string(++count);
  if (std::ofstream(own).is_open()) WaitWhileExists(own);
}

void LoseDevice(Lane& lane, MutableView y) {
  if (absl::string_view(real_backend->name()) == "cpu") {
    return lane.Fail(Error(reason::kDeviceLost, "the test has taken the device away"));
  }
  lane.Map({/*data=*/nullptr, y.dtype, y.layout}, {.alpha = 2}, y);
}

class ObedientPlan : public Plan {
 public:
  explicit ObedientPlan(std::shared_ptr<const Plan> real) : real_(std::move(real)) {}

  int64_t bytes() const override { return real_->bytes(); }

 private:
  void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const override {
    if (y.rows() == orders::kRows) {
      HoldIfTold();
      if (fs::exists(PathOf(orders::kLoseDevice))) return LoseDevice(lane, y);
    }
    lane.Product(*real_, x, epilogue, y);
  }

  const std::shared_ptr<const Plan> real_;
};

template <size_t kIndex>
std::shared_ptr<const Plan> Build(Lane& lane, const ResidentCsr& a) {
  std::shared_ptr<const Plan> real = real_backend->kernels()[kIndex].build(lane, a);
  return real == nullptr ? nullptr : std::make_shared<ObedientPlan>(std::move(real));
}

template <size_t... kIndices>
constexpr auto Builders(std::index_sequence<kIndices...> /*indices*/) {
  return std::array{&Build<kIndices>...};
}

// Its lanes are the real ones, since a CUDA kernel takes no other, and they charge the real back
// end's budgets. So this server's gauges of workspace and resident memory stay at 0.
class FaultyBackend : public Backend {
 public:
  explicit FaultyBackend(const Options& options)
      : Backend(options, HostMemoryBytes(), Buffer::Allocate) {
    for (Kernel kernel : real_backend->kernels()) {
      kernel.build = Builders(std::make_index_sequence<kMostKernels>()).at(kernels_.size());
      kernels_.push_back(kernel);
    }
  }

  absl::StatusOr<std::unique_ptr<Lane>> NewLane() override { return real_backend->NewLane(); }
  const char* name() const override { return real_backend->name(); }
  int useful_lanes() const override { return real_backend->useful_lanes(); }
  std::span<const Kernel> kernels() const override { return kernels_; }

  // Its own, so that it tunes again what the real server has tuned.
  std::string device() const override { return "faulty " + real_backend->device(); }

 private:
  std::vector<Kernel> kernels_;
};

absl::StatusOr<OpenedBackend> OpenFaultyBackend(absl::string_view choice,
                                                const Backend::Options& options) {
  ASSIGN_OR_RETURN(OpenedBackend opened, OpenBackend(choice, options));
  real_backend = std::move(opened.backend);
  opened.backend = std::make_unique<FaultyBackend>(options);
  return opened;
}

}  // namespace
}  // namespace sparsewire

int main(int argc, char** argv) {
  namespace sw = sparsewire;
  std::at_quick_exit([] { sw::WaitWhileExists(sw::PathOf(sw::orders::kLinger)); });
  sw::Serve(sw::ParseFlags(argc, argv), sw::OpenFaultyBackend);
}
