#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "kernels/planner/planner.h"

namespace sparsewire {

// How the items of a batch make the one matrix that a product needs. Anything else is just stacked.
enum class Arrangement : uint8_t { kStacked, kBlockDiagonal, kSideBySide };

// A version in memory, with a planner for each arrangement in which it has served as a matrix.
// Thread-safe.
class LoadedVersion {
 public:
  LoadedVersion(std::string version, Canonical array, std::span<const Kernel> kernels);

  const std::string& version() const { return version_; }
  const Canonical& array() const { return array_; }

  // Never blocks. Null if Arrange has work to do; stacked CSR needs none.
  Planner* IfArranged(Arrangement arrangement);

  // A dense array gives its non-zeros.
  absl::StatusOr<Planner*> Arrange(Arrangement arrangement);

  std::vector<const Planner*> planners() const;

 private:
  struct Slot {
    std::optional<Planner> planner;
    std::atomic<bool> ready = false;
  };

  Planner* Fill(Arrangement arrangement, const CanonicalCsr& matrix);

  const std::string version_;
  const Canonical array_;
  const std::span<const Kernel> kernels_;
  std::mutex arranging_;
  std::array<Slot, 3> slots_;
};

// Pins the version in memory, whatever happens to its name.
using MatrixHandle = std::shared_ptr<LoadedVersion>;

}  // namespace sparsewire
