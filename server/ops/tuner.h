#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "server/catalog/loaded_version.h"
#include "server/catalog/ranking_cache.h"
#include "server/ops/caller.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/worker_pool.h"

namespace sparsewire {

// Tunes matrices in the background, one after another, in short steps that take turns with callers
// on one lane. It keeps no version alive or from being unloaded, and loads none. A step that finds
// the device lost fails with that reason. Thread-safe.
class Tuner {
 public:
  using Callback = absl::AnyInvocable<void(const absl::Status&)>;

  Tuner(Scheduler& scheduler, WorkerPool& workers, RankingCache cache)
      : scheduler_(scheduler), workers_(workers), cache_(std::move(cache)) {}

  // Stops, and waits for the step in progress.
  ~Tuner();

  // Sees that `a` is tuned for this use. Never blocks.
  void Note(const Operator& a, Use use);

  // `done` runs exactly once, on any thread: with OK when `a` has no more tuning to do and its
  // rankings are cached, or its version is dropped; with an error if the caller leaves or the tuner
  // stops first.
  void WhenTuned(const Operator& a, std::shared_ptr<const Caller> caller, Callback done);

  // To be called several times a second. Answers the waiters whose callers have left.
  void Patrol() { AnswerWaiters(std::unique_lock(mutex_)); }

  // Starts no more steps.
  void Stop();

  int64_t tunings() const;  // Under way or waiting.
  int64_t tuned_classes() const { return tuned_classes_; }
  int64_t failures() const { return failures_; }

 private:
  class TuningJob;

  struct Waiter {
    std::weak_ptr<Planner> planner;
    std::shared_ptr<const Caller> caller;
    Callback done;
  };

  // Counts a tuning as under way, unless the tuner is stopping.
  bool List(const Planner* planner);
  void Unlist(const Planner* planner);
  void Start(const Operator& a);

  // Answers each waiter that has no more to wait for.
  void AnswerWaiters(std::unique_lock<std::mutex> lock);
  std::optional<absl::Status> AnswerFor(const Waiter& waiter) const;  // The caller holds mutex_.

  Scheduler& scheduler_;
  WorkerPool& workers_;
  const RankingCache cache_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int64_t> tuned_classes_ = 0;
  std::atomic<int64_t> failures_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable idle_;
  std::multiset<const Planner*> tunings_;
  std::list<Waiter> waiters_;
};

}  // namespace sparsewire
