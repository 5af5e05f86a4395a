#include "kernels/planner/residency.h"

#include <map>

#include "kernels/planner/contest.h"
#include "kernels/planner/shelf.h"

namespace sparsewire {

void Residency::Add(Shelf& shelf) {
  const std::lock_guard lock(mutex_);
  shelves_.insert(&shelf);
}

void Residency::Remove(Shelf& shelf) {
  const std::lock_guard lock(mutex_);
  shelves_.erase(&shelf);
}

void Residency::Add(Contest& contest) {
  const std::lock_guard lock(mutex_);
  contests_.insert(&contest);
}

void Residency::Remove(Contest& contest) {
  const std::lock_guard lock(mutex_);
  contests_.erase(&contest);
}

std::unique_lock<std::mutex> Residency::InterruptTuning() {
  std::unique_lock turn = TakeTurn();
  const std::lock_guard lock(mutex_);
  for (Contest* contest : contests_) contest->GiveWay();
  return turn;
}

bool Residency::MakeRoom(const Shelf& needy, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  std::multimap<int64_t, Shelf*> older;
  for (Shelf* shelf : shelves_) {
    const int64_t used = shelf->last_use();
    if (shelf != &needy && used < needy.last_use() && shelf->held() != 0) {
      older.emplace(used, shelf);
    }
  }
  for (const auto& [used, shelf] : older) {
    bytes -= shelf->bytes();
    shelf->KeepOnly(0);
    ++evictions_;
    if (bytes <= 0) break;
  }
  return !older.empty();
}

}  // namespace sparsewire
