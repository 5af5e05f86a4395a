#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "core/sizes.h"

namespace sparsewire {

// Counts bytes in use against a limit. Thread-safe.
class ByteBudget {
  using Counter = std::shared_ptr<std::atomic<int64_t>>;

 public:
  // Gives its bytes back when destroyed. It may outlive the budget.
  class Reservation {
   public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept;
    ~Reservation();

    int64_t bytes() const { return used_ ? bytes_ : 0; }

    // Takes over another reservation of the same budget.
    void Absorb(Reservation other) {
      bytes_ = bytes() + other.bytes();
      if (other.used_) used_ = std::move(other.used_);
    }

   private:
    friend class ByteBudget;
    Reservation(Counter used, int64_t bytes) : used_(std::move(used)), bytes_(bytes) {}

    Counter used_;
    int64_t bytes_ = 0;
  };

  explicit ByteBudget(int64_t limit = kSaturated) : limit_(limit) {}
  ByteBudget(const ByteBudget&) = delete;
  ByteBudget& operator=(const ByteBudget&) = delete;

  // All of `bytes`, or nothing if they would pass the limit.
  std::optional<Reservation> Reserve(int64_t bytes);

  int64_t limit() const { return limit_; }
  int64_t used() const { return *used_; }

 private:
  const int64_t limit_;
  const Counter used_ = std::make_shared<std::atomic<int64_t>>(0);
};

}  // namespace sparsewire
