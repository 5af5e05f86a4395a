#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/byte_budget.h"
#include "core/canonical.h"
#include "kernels/planner/planner.h"
#include "server/catalog/cache_budget.h"

namespace sparsewire {

// How the items of a batch make the one matrix that a product needs. Anything else is just stacked.
enum class Arrangement : uint8_t { kStacked, kBlockDiagonal, kSideBySide };

inline constexpr std::array kArrangements = {Arrangement::kStacked, Arrangement::kBlockDiagonal,
                                             Arrangement::kSideBySide};
inline constexpr std::array kOps = {Op::kNone, Op::kTranspose, Op::kAdjoint};

class LoadedVersion;

// Pins the version in memory, whatever happens to its name.
using MatrixHandle = std::shared_ptr<LoadedVersion>;

// A version in memory, with planners for each arrangement in which it has served as a matrix.
// Thread-safe.
class LoadedVersion {
 public:
  LoadedVersion(std::string version, Canonical array, Planner::Options planning);

  // The host memory that one takes before Arrange. `entries` is as Canonical counts them.
  static int64_t BytesToLoad(const Outline& outline, int64_t entries,
                             const LabelOutline& labels = {});

  // It holds `room` for as long as it lives, and has Arrange take more. Call it before sharing.
  void CountIn(std::shared_ptr<CacheBudget> budget, ByteBudget::Reservation room);
  int64_t counted_bytes() const { return counted_bytes_; }

  // Whether `matrix` is not null, and nothing else but visits holds its version.
  static bool IsOnlyUser(const MatrixHandle& matrix);

  // Drops such a handle, and waits for the visits to end. Returns whether they did in time.
  static bool Free(MatrixHandle matrix, std::chrono::seconds patience);

  const std::string& version() const { return version_; }
  const Canonical& array() const { return array_; }

  // Never blocks. False if Arrange has work to do; a stacked sparse array needs none.
  bool IsArranged(Arrangement arrangement) const { return slots_[Index(arrangement)].ready; }

  // A dense array gives its non-zeros. Fails as CacheBudget::Reserve does.
  absl::Status Arrange(Arrangement arrangement);

  // What `work_out` first gave for this op, which is not the adjoint. It is kept if the cache has
  // room.
  absl::StatusOr<Elements> OutWeights(Op op,
                                      absl::FunctionRef<absl::StatusOr<Elements>()> work_out);

  // Of an arrangement that has been made.
  Planner& planner(Arrangement arrangement, Op op) {
    return *slots_[Index(arrangement)].planners[Index(op)];
  }

 private:
  friend class Visit;

  struct Slot {
    std::array<std::unique_ptr<Planner>, kOps.size()> planners;
    std::atomic<bool> ready = false;
  };

  static size_t Index(auto enumerator) { return static_cast<size_t>(enumerator); }

  void Fill(Arrangement arrangement, const CanonicalCsr& matrix);
  void Count(ByteBudget::Reservation room);

  // These go last: the room once the memory is free, and the promise once the room is.
  std::promise<void> alive_;
  ByteBudget::Reservation room_;

  std::shared_ptr<CacheBudget> budget_;
  std::atomic<int64_t> counted_bytes_ = 0;
  std::atomic<int> visits_ = 0;
  const std::string version_;
  const Canonical array_;
  const Planner::Options planning_;
  std::mutex arranging_;
  std::array<Slot, kArrangements.size()> slots_;
  std::array<std::optional<Elements>, 2> out_weights_;  // Guarded by arranging_.
};

// Holds a version for a step of background work. That is no use of it: it may be unloaded
// meanwhile, and is then freed when the visit ends.
class Visit {
 public:
  explicit Visit(const std::weak_ptr<LoadedVersion>& matrix);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  // Null if the version has left memory.
  LoadedVersion* matrix() const { return matrix_.get(); }

 private:
  const MatrixHandle matrix_;
};

// What tells an operator from all others, whether or not its version is in memory.
struct OperatorId {
  std::string version;
  Arrangement arrangement;
  Op op;
};

// The one matrix that a product multiplies by.
struct Operator {
  MatrixHandle matrix;
  Arrangement arrangement = Arrangement::kStacked;
  Op op = Op::kNone;  // The adjoint of a real matrix is asked for as its transpose.

  Planner& planner() const { return matrix->planner(arrangement, op); }
  OperatorId id() const { return {matrix->version(), arrangement, op}; }
};

}  // namespace sparsewire
