#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace sparsewire {

// Threads for work that blocks, such as the store's, which must stay off gRPC's threads and the
// lanes. It grows as needed, so that a quick task does not wait behind slow ones, and no principal
// can take all of it. Thread-safe.
class WorkerPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  explicit WorkerPool(size_t most_threads = 512, int most_of_one_principal = 32)
      : most_threads_(most_threads), most_of_one_principal_(most_of_one_principal) {}

  // Runs what is queued first.
  ~WorkerPool();

  // The server's own work has no principal.
  void Run(Task task, const std::string& principal = "");

 private:
  struct Share {
    int started = 0;  // Running, or in `ready_`.
    std::deque<Task> held_back;
  };
  using Shares = std::map<std::string, Share>;

  void Serve();

  const size_t most_threads_;
  const int most_of_one_principal_;
  std::mutex mutex_;
  std::condition_variable work_;
  Shares shares_;
  std::deque<std::pair<Task, Shares::iterator>> ready_;
  size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsewire
