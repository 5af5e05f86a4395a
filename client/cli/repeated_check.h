#pragma once

#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "core/buffer.h"
#include "core/product_check.h"

namespace sparsewire::cli {

// Checks many answers to one product. Most repeat the bits of the last right answer, and comparing
// bytes is several times faster than holding each element to its bound. Thread-safe.
class RepeatedCheck {
 public:
  explicit RepeatedCheck(ProductCheck check) : check_(std::move(check)) {}

  // As ProductCheck::Verify. Every `y` has the same layout, with no gaps.
  absl::Status Verify(View y);

 private:
  Buffer LastRightAnswer();

  const ProductCheck check_;
  std::mutex mutex_;  // Guards the handle below. The bytes behind it never change.
  Buffer last_right_answer_;
};

}  // namespace sparsewire::cli
