#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "core/byte_budget.h"

namespace sparsewire {

class VersionSlot;

// The host memory of loaded versions, and the slots that can be emptied to free some. Thread-safe.
class CacheBudget {
 public:
  explicit CacheBudget(int64_t limit) : bytes_(limit) {}

  void Add(VersionSlot& slot);
  void Remove(VersionSlot& slot);

  // Later than any that it has given before.
  int64_t Now() { return ++clock_; }

  // kTooLarge if one version could never have this much.
  absl::Status CheckFits(int64_t bytes) const;

  // Unloads idle versions as needed, the least recently used first, and may wait for a step of
  // tuning on one of them. kOverloaded, with nothing unloaded, if the idle ones are too few.
  absl::StatusOr<ByteBudget::Reservation> Reserve(int64_t bytes);

  int64_t used() const { return bytes_.used(); }
  int64_t unloads() const { return unloads_; }

 private:
  // Whether it unloaded something towards room for `bytes`, and that memory is now free.
  bool UnloadFor(int64_t bytes);

  ByteBudget bytes_;
  std::atomic<int64_t> clock_ = 0;
  std::atomic<int64_t> unloads_ = 0;
  std::mutex reserving_;  // So that the room which one load makes is not taken by another.
  std::mutex mutex_;
  absl::flat_hash_set<VersionSlot*> slots_;
};

}  // namespace sparsewire
