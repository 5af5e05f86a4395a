#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>

namespace sparsewire {

class Contest;
class Shelf;

// All the shelves and contests that share a back end's resident budget. Thread-safe.
class Residency {
 public:
  void Add(Shelf& shelf);
  void Remove(Shelf& shelf);
  void Add(Contest& contest);
  void Remove(Contest& contest);

  // Later than any that it has given before.
  int64_t Now() { return ++clock_; }

  // Empties shelves that were last used before `needy`, the oldest first, until they have given up
  // `bytes`. Returns whether any had something to give. What is in use is freed when that use ends.
  bool MakeRoom(const Shelf& needy, int64_t bytes);

  // Held for each step of tuning.
  std::unique_lock<std::mutex> TakeTurn() { return std::unique_lock(turn_); }

  // Takes the turn, and has every contest let go of its plans.
  std::unique_lock<std::mutex> InterruptTuning();

  int64_t evictions() const { return evictions_; }

 private:
  std::atomic<int64_t> clock_ = 0;
  std::atomic<int64_t> evictions_ = 0;
  std::mutex turn_;
  std::mutex mutex_;
  std::set<Shelf*> shelves_;
  std::set<Contest*> contests_;
};

}  // namespace sparsewire
