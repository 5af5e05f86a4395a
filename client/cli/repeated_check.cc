#include "client/cli/repeated_check.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"

namespace sparsewire::cli {

absl::Status RepeatedCheck::Verify(View y) {
  const int64_t size = y.bytes();
  const Buffer known = LastRightAnswer();
  if (known.data() != nullptr && std::memcmp(known.data(), y.data, size) == 0) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(check_.Verify(y));
  const Buffer copy = Buffer::Allocate(size);
  std::copy_n(y.data, size, copy.data());
  const std::lock_guard lock(mutex_);
  last_right_answer_ = copy;
  return absl::OkStatus();
}

Buffer RepeatedCheck::LastRightAnswer() {
  const std::lock_guard lock(mutex_);
  return last_right_answer_;
}

}  // namespace sparsewire::cli
