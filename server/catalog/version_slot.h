#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/catalog/cache_budget.h"
#include "server/catalog/loaded_version.h"

namespace sparsewire {

// The place in memory of one version, which at most one caller loads at a time, and which the
// budget may empty while nobody uses it. Thread-safe.
class VersionSlot {
 public:
  // `budget` outlives it.
  explicit VersionSlot(CacheBudget& budget) : budget_(budget) { budget_.Add(*this); }
  ~VersionSlot() { budget_.Remove(*this); }

  // Null unless loaded. Never waits for a load.
  MatrixHandle Peek() const;

  // Calls `load` unless the version is loaded or being loaded. Those who wait for a load share its
  // outcome; after a failure the next caller tries again.
  absl::StatusOr<MatrixHandle> Load(absl::FunctionRef<absl::StatusOr<MatrixHandle>()> load);

  // Takes `matrix` unless the version is loaded already. Returns the one that the slot now holds.
  MatrixHandle Fill(const MatrixHandle& matrix);

  // Whether the last load found the stored copy damaged, and it has not been mended since.
  bool damaged() const;
  void NoteMended();

  void Touch() { last_use_ = budget_.Now(); }
  int64_t last_use() const { return last_use_; }

  // What unloading would free: 0 if the slot is empty or a call holds its version.
  int64_t IdleBytes() const;

  // Empties the slot. Null, and no change, if it is empty or a call holds its version.
  MatrixHandle TakeIfIdle();

 private:
  CacheBudget& budget_;
  std::atomic<int64_t> last_use_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable load_ended_;
  MatrixHandle matrix_;
  absl::Status last_load_;
  bool loading_ = false;
};

}  // namespace sparsewire
