// A reply tells how each column of an iteration ended, even if the result stays on the server.
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {

// The most that a reply spends on one column. With their tags, these are the element's length, the
// stop, the iterations and the residual.
inline constexpr int64_t kConvergenceBytes = 2 + 2 + 10 + 9;

// How many right-hand sides or sets of seeds a reply that holds no array has room for.
constexpr int64_t MostConvergences(int64_t message_bytes) {
  constexpr int64_t kOtherFields = kKiB;
  return std::max<int64_t>((message_bytes - kOtherFields) / kConvergenceBytes, 1);
}

// `what` is what there are `count` of. A `message_bytes` of 0 is no limit.
inline absl::Status CheckConvergenceFits(int64_t count, absl::string_view what,
                                         int64_t message_bytes) {
  const int64_t most = MostConvergences(message_bytes);
  if (count <= most || message_bytes == 0) return absl::OkStatus();
  return Error(reason::kTooLarge, "there are ", count, " ", what, ", but a reply of ",
               message_bytes, " bytes can tell how at most ", most,
               " converged; send fewer in a call");
}

}  // namespace sparsewire
