#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "kernels/kernel.h"
#include "kernels/lane.h"
#include "kernels/staging_pool.h"

namespace sparsewire {

// The host, or one GPU. Thread-safe. It must outlive its lanes and plans.
class Backend {
 public:
  struct Options {
    // 0 takes a quarter of a GPU's memory or an eighth of the host's. Three quarters is the most.
    int64_t workspace_bytes = 0;
    // For matrices and their plans: at most the rest, or by default a quarter of the host's memory.
    int64_t resident_bytes = kSaturated;
  };

  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual absl::StatusOr<std::unique_ptr<Lane>> NewLane() = 0;

  // "cpu" or "cuda".
  virtual const char* name() const = 0;
  virtual std::string device() const = 0;

  // How many lanes keep it busy.
  virtual int useful_lanes() const = 0;

  // Each width has an instant kernel that fits it, and the first is the safe default. Some kernel
  // is deterministic.
  virtual std::span<const Kernel> kernels() const = 0;

  // Host memory that lanes copy from and to at full speed.
  StagingPool& staging() { return staging_; }

  Budgets& budgets() { return budgets_; }

 protected:
  Backend(const Options& options, int64_t memory_bytes, StagingPool::Allocator allocate_staging)
      : budgets_(Divide(options, memory_bytes)),
        staging_(kStagingBytes, std::move(allocate_staging)) {}

 private:
  static constexpr int64_t kStagingBytes = kGiB;

  static Budgets Divide(const Options& options, int64_t memory_bytes) {
    const int64_t workspace =
        std::min(options.workspace_bytes > 0 ? options.workspace_bytes : memory_bytes / 4,
                 memory_bytes / 4 * 3);
    return {ByteBudget(workspace),
            ByteBudget(std::min(options.resident_bytes, memory_bytes - workspace)),
            ByteBudget(workspace / 4)};
  }

  Budgets budgets_;
  StagingPool staging_;
};

}  // namespace sparsewire
