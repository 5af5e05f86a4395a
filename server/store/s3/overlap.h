#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace sparsewire::s3 {

// Calls `request` for each of [0, count), `width` at a time, and starts no more once one has
// failed. The threads only wait for the network, so they are not those of ParallelFor.
inline absl::Status Overlap(size_t count, size_t width,
                            absl::FunctionRef<absl::Status(size_t)> request) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    absl::Status status;
    for (size_t index = 0; status.ok() && (index = next++) < count;) status = request(index);
    next = count;
    return status;
  };
  std::vector<std::future<absl::Status>> others;
  for (size_t i = 1; i < std::min(count, width); ++i) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  absl::Status status = work();
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  return status;
}

}  // namespace sparsewire::s3
