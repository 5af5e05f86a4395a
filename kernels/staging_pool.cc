#include "kernels/staging_pool.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/byte_budget.h"

namespace sparsewire {
namespace {

constexpr int64_t kSmallestBlock = 4 * kKiB;

// A block may take this share of the pool, so that one call cannot flush it.
constexpr int64_t kLargestBlocksInPool = 8;

}  // namespace

// Idle blocks by size. Sizes are powers of two.
class StagingPool::Shelves {
 public:
  Shelves(int64_t limit, Allocator allocate) : budget_(limit), allocate_(std::move(allocate)) {}

  // Empty if there is no room.
  Buffer Take(int64_t size) {
    if (size > budget_.limit() / kLargestBlocksInPool) return {};
    if (Buffer idle = TakeIdle(size, size); idle.size() > 0) return idle;
    std::optional<ByteBudget::Reservation> reservation;
    while (!(reservation = budget_.Reserve(size))) {
      if (TakeIdle(0, kSaturated).size() == 0) return {};
    }
    const Buffer block = allocate_(size);
    return block.size() > 0 ? block.Holding(*std::move(reservation)) : Buffer();
  }

  void Return(Buffer block) {
    const std::lock_guard lock(mutex_);
    idle_.emplace(block.size(), std::move(block));
  }

  int64_t held_bytes() const { return budget_.used(); }

 private:
  // Of the largest idle blocks within the bounds, the one that came back last and is still warm.
  Buffer TakeIdle(int64_t smallest, int64_t largest) {
    const std::lock_guard lock(mutex_);
    const auto too_large = idle_.upper_bound(largest);
    if (too_large == idle_.begin() || std::prev(too_large)->first < smallest) return {};
    return std::move(idle_.extract(std::prev(too_large)).mapped());
  }

  ByteBudget budget_;
  const Allocator allocate_;
  std::mutex mutex_;
  std::multimap<int64_t, Buffer> idle_;
};

StagingPool::StagingPool(int64_t limit, Allocator allocate)
    : shelves_(std::make_shared<Shelves>(limit, std::move(allocate))) {}

Buffer StagingPool::Lend(int64_t bytes) {
  if (bytes == 0) return {};
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max(bytes, kSmallestBlock)));
  Buffer block = shelves_->Take(size);
  if (block.size() == 0) return Buffer::Allocate(bytes);
  std::byte* data = block.data();
  auto give_back = [shelves = shelves_, block = std::move(block)](void*) mutable {
    shelves->Return(std::move(block));
  };
  return {{data, std::move(give_back)}, bytes};
}

int64_t StagingPool::held_bytes() const { return shelves_->held_bytes(); }

}  // namespace sparsewire
