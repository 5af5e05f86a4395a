#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/lane.h"

namespace sparsewire {

class Contest;
class Shelf;

// All the shelves, contests and calls that share a back end's resident budget. Thread-safe.
class Residency {
 public:
  // Runs one step of a call that uses resident memory. `work` ends with a Wait if it succeeds,
  // holds no such memory once it returns, and can be repeated. It must not call Run or Share.
  //
  // Steps run side by side. One that runs out of memory waits for the others in progress to end,
  // and is repeated alone while more and more is evicted. So it fails only if it does with all of
  // the memory: with kTooLarge if that is the budget's doing, and kOutOfMemory if the driver's.
  absl::Status Run(Lane& lane, absl::FunctionRef<absl::Status()> work);

  // Held by whatever else holds a plan that no shelf or contest does, such as a step of tuning.
  std::shared_lock<std::shared_mutex> Share();

  void Add(Shelf& shelf);
  void Add(Contest& contest);

  // Frees their memory too, so that there is never any which no eviction could free.
  void Remove(Shelf& shelf);
  void Remove(Contest& contest);

  // Later than any that it has given before.
  int64_t Now() { return ++clock_; }

  // Empties shelves that were last used before `moment`, the oldest first, until they have given up
  // `bytes`. Returns whether any had something to give. What is in use is freed when that use ends.
  bool MakeRoom(int64_t moment, int64_t bytes, const Shelf* spared = nullptr);

  int64_t evictions() const { return evictions_; }

 private:
  absl::Status RunAlone(Lane& lane, absl::FunctionRef<absl::Status()> work);
  void EvictAll();

  std::atomic<int64_t> clock_ = 0;
  std::atomic<int64_t> evictions_ = 0;

  // A step that waits to be alone holds the turnstile, so that new ones cannot starve it.
  std::mutex turnstile_;
  std::shared_mutex steps_;

  std::mutex mutex_;
  std::set<Shelf*> shelves_;
  std::set<Contest*> contests_;
};

}  // namespace sparsewire
