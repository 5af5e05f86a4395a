#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace sparsewire {

// Threads for work that blocks, such as the store's, which must stay off gRPC's threads and the
// lanes. It grows as needed, so that a quick task does not wait behind slow ones. Thread-safe.
class WorkerPool {
 public:
  explicit WorkerPool(size_t most_threads = 256) : most_threads_(most_threads) {}

  // Runs what is queued first.
  ~WorkerPool();

  void Run(absl::AnyInvocable<void()> task);

 private:
  // Blocks. Null once the pool is stopping and has nothing left.
  absl::AnyInvocable<void()> Next();

  const size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<absl::AnyInvocable<void()>> tasks_;
  size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsewire
