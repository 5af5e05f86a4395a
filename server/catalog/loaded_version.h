#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "kernels/planner/planner.h"

namespace sparsewire {

// How the items of a batch make the one matrix that a product needs. Anything else is just stacked.
enum class Arrangement : uint8_t { kStacked, kBlockDiagonal, kSideBySide };

inline constexpr std::array kArrangements = {Arrangement::kStacked, Arrangement::kBlockDiagonal,
                                             Arrangement::kSideBySide};
inline constexpr std::array kOps = {Op::kNone, Op::kTranspose, Op::kAdjoint};

// A version in memory, with planners for each arrangement in which it has served as a matrix.
// Thread-safe.
class LoadedVersion {
 public:
  LoadedVersion(std::string version, Canonical array, Planner::Options planning);

  const std::string& version() const { return version_; }
  const Canonical& array() const { return array_; }

  // Never blocks. False if Arrange has work to do; a stacked sparse array needs none.
  bool IsArranged(Arrangement arrangement) const { return slots_[Index(arrangement)].ready; }

  // A dense array gives its non-zeros.
  absl::Status Arrange(Arrangement arrangement);

  // Of an arrangement that has been made.
  Planner& planner(Arrangement arrangement, Op op) {
    return *slots_[Index(arrangement)].planners[Index(op)];
  }

 private:
  struct Slot {
    std::array<std::optional<Planner>, kOps.size()> planners;
    std::atomic<bool> ready = false;
  };

  static size_t Index(auto enumerator) { return static_cast<size_t>(enumerator); }

  void Fill(Arrangement arrangement, const CanonicalCsr& matrix);

  const std::string version_;
  const Canonical array_;
  const Planner::Options planning_;
  std::mutex arranging_;
  std::array<Slot, kArrangements.size()> slots_;
};

// Pins the version in memory, whatever happens to its name.
using MatrixHandle = std::shared_ptr<LoadedVersion>;

// The one matrix that a product multiplies by.
struct Operator {
  MatrixHandle matrix;
  Arrangement arrangement = Arrangement::kStacked;
  Op op = Op::kNone;  // The adjoint of a real matrix is asked for as its transpose.

  Planner& planner() const { return matrix->planner(arrangement, op); }
};

}  // namespace sparsewire
