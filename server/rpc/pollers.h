#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"

namespace grpc {
class CompletionQueue;
}

namespace sparsewire {

// What each tag of the server's completion queue points at. Whoever takes it runs and deletes it.
using Completion = absl::AnyInvocable<void(bool ok)>;

// The threads that do gRPC's work and run its completions. Thread-safe.
//
// Those that wait in gRPC hand the sockets to each other in turn, so each step of a lone call would
// wake another thread on a cold core. Only as many wait there as there are calls in progress.
class Pollers {
 public:
  // While it is alone, the first thread polls for `busy_wait` before it sleeps.
  Pollers(grpc::CompletionQueue& queue, int count, absl::Duration busy_wait);

  // Returns when the queue has been shut down and drained.
  ~Pollers();

  void CallBegan();
  void CallEnded() { --calls_; }

  // To be called several times a second, by one thread. Wakes another poller if no completion has
  // ended since the last time, in case the only one is in a slow step.
  void Patrol();

 private:
  void WakeAnother();
  void Lead();
  void Help(int number);

  // Runs the next completion, if one comes in time. False if none did.
  bool RunNext(absl::Duration most);

  grpc::CompletionQueue& queue_;
  const int count_;
  const absl::Duration busy_wait_;
  std::atomic<int> calls_ = 0;
  std::atomic<int> awake_ = 1;  // The threads with lower numbers. Changes under `mutex_`.
  std::atomic<bool> drained_ = false;
  std::atomic<bool> progressed_ = false;
  std::mutex mutex_;
  std::condition_variable needed_;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsewire
