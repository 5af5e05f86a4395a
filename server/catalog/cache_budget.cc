#include "server/catalog/cache_budget.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "core/error.h"
#include "server/catalog/version_slot.h"

namespace sparsewire {
namespace {

// Few steps of tuning take longer.
constexpr std::chrono::seconds kLongestWait{2};

// About as long as a queued call holds its versions.
constexpr absl::Duration kRetryAfter = absl::Milliseconds(20);

// Takes the oldest idle versions that hold `bytes` between them, or none if there are too few.
std::vector<MatrixHandle> TakeOldest(const absl::flat_hash_set<VersionSlot*>& slots,
                                     int64_t bytes) {
  std::vector<std::pair<int64_t, VersionSlot*>> idle;
  int64_t idle_bytes = 0;
  for (VersionSlot* slot : slots) {
    if (const int64_t held = slot->IdleBytes(); held > 0) {
      idle.emplace_back(slot->last_use(), slot);
      idle_bytes += held;
    }
  }
  std::vector<MatrixHandle> taken;
  if (idle_bytes < bytes) return taken;
  std::ranges::make_heap(idle, std::greater());
  for (; bytes > 0 && !idle.empty(); idle.pop_back()) {
    std::ranges::pop_heap(idle, std::greater());
    if (MatrixHandle matrix = idle.back().second->TakeIfIdle()) {
      bytes -= matrix->counted_bytes();
      taken.push_back(std::move(matrix));
    }
  }
  return taken;
}

}  // namespace

void CacheBudget::Add(VersionSlot& slot) {
  const std::lock_guard lock(mutex_);
  slots_.insert(&slot);
}

void CacheBudget::Remove(VersionSlot& slot) {
  const std::lock_guard lock(mutex_);
  slots_.erase(&slot);
}

absl::Status CacheBudget::CheckFits(int64_t bytes) const {
  if (bytes <= bytes_.limit()) return absl::OkStatus();
  return Error(reason::kTooLarge, "the version takes ", bytes,
               " bytes of host memory, but the server's cache holds ", bytes_.limit());
}

absl::StatusOr<ByteBudget::Reservation> CacheBudget::Reserve(int64_t bytes) {
  RETURN_IF_ERROR(CheckFits(bytes));
  const std::lock_guard alone(reserving_);
  for (bool hopeful = true;; hopeful = UnloadFor(bytes)) {
    if (auto room = bytes_.Reserve(bytes)) return *std::move(room);
    if (!hopeful) break;
  }
  return WithRetryHint(
      Error(reason::kOverloaded, bytes, " bytes of the cache are needed, but versions in use ",
            "leave fewer of its ", bytes_.limit()),
      kRetryAfter);
}

bool CacheBudget::UnloadFor(int64_t bytes) {
  std::unique_lock lock(mutex_);
  std::vector<MatrixHandle> taken = TakeOldest(slots_, bytes - (bytes_.limit() - bytes_.used()));
  lock.unlock();
  unloads_ += std::ssize(taken);
  return !taken.empty() && std::ranges::all_of(taken, [](MatrixHandle& matrix) {
    return LoadedVersion::Free(std::move(matrix), kLongestWait);
  });
}

}  // namespace sparsewire
