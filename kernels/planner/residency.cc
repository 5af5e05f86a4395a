#include "kernels/planner/residency.h"

#include <algorithm>
#include <map>
#include <optional>

#include "kernels/faults.h"
#include "kernels/planner/contest.h"
#include "kernels/planner/shelf.h"

namespace sparsewire {
namespace {

// How much an eviction should free for work that ended so. 0 if none would help.
int64_t BytesMissing(const absl::Status& status) {
  if (!absl::IsResourceExhausted(status)) return 0;
  const std::optional<Shortage> shortage = Shortage::Of(status);
  if (!shortage) return kMiB;  // The driver does not say.
  if (shortage->of_workspace) return 0;
  return std::max<int64_t>(1, shortage->wanted - (shortage->limit - shortage->used));
}

}  // namespace

absl::Status Residency::Run(Lane& lane, absl::FunctionRef<absl::Status()> work) {
  std::shared_lock beside_others = Share();
  absl::Status status = Attempt(lane, work);
  if (!absl::IsResourceExhausted(status)) return status;
  beside_others.unlock();

  std::unique_lock turnstile(turnstile_);
  const std::lock_guard alone(steps_);
  turnstile.unlock();
  return RunAlone(lane, work);
}

std::shared_lock<std::shared_mutex> Residency::Share() {
  const std::lock_guard turnstile(turnstile_);
  return std::shared_lock(steps_);
}

absl::Status Residency::RunAlone(Lane& lane, absl::FunctionRef<absl::Status()> work) {
  // The shelves that the work itself uses are later than this, and so are spared at first.
  const int64_t began = Now();
  int64_t room = 0;
  do {
    absl::Status status = Attempt(lane, work);
    const int64_t missing = BytesMissing(status);
    if (missing == 0) return status;
    // It may miss more further on. Doubling bounds both the attempts and what is evicted in vain.
    room = std::max(missing, SaturatingProduct(room, 2));
  } while (MakeRoom(began, room));

  EvictAll();
  absl::Status status = Attempt(lane, work);
  const std::optional<Shortage> shortage = Shortage::Of(status);
  if (!shortage || shortage->of_workspace) return status;
  return NeverFits(shortage->used + shortage->wanted, shortage->limit);
}

void Residency::EvictAll() {
  MakeRoom(kSaturated, kSaturated);
  const std::lock_guard lock(mutex_);
  for (Contest* contest : contests_) contest->GiveWay();
}

void Residency::Add(Shelf& shelf) {
  const std::lock_guard lock(mutex_);
  shelves_.insert(&shelf);
}

void Residency::Remove(Shelf& shelf) {
  const std::lock_guard lock(mutex_);
  shelf.KeepOnly(0);
  shelves_.erase(&shelf);
}

void Residency::Add(Contest& contest) {
  const std::lock_guard lock(mutex_);
  contests_.insert(&contest);
}

void Residency::Remove(Contest& contest) {
  const std::lock_guard lock(mutex_);
  contest.DropPlans();
  contests_.erase(&contest);
}

bool Residency::MakeRoom(int64_t moment, int64_t bytes, const Shelf* spared) {
  const std::lock_guard lock(mutex_);
  std::multimap<int64_t, Shelf*> older;
  for (Shelf* shelf : shelves_) {
    const int64_t used = shelf->last_use();
    if (shelf != spared && used < moment && shelf->held() != 0) {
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
