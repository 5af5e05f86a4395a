#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/buffer.h"

namespace sparsewire {

// Lends blocks of host memory that are slow to get, as pinned ones are, and keeps them for the next
// borrower. Thread-safe. Loans may outlive the pool.
class StagingPool {
 public:
  // Returns an empty buffer if it cannot allocate.
  using Allocator = std::function<Buffer(int64_t bytes)>;

  // Holds at most `limit` bytes, lent and idle together.
  StagingPool(int64_t limit, Allocator allocate);

  // Uninitialised. Where the pool has no room, this is ordinary memory: slower, but never a
  // failure.
  Buffer Lend(int64_t bytes);

  int64_t held_bytes() const;

 private:
  class Shelves;
  std::shared_ptr<Shelves> shelves_;
};

}  // namespace sparsewire
