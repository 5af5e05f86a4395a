#include "client/cli/closed_loop.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace sparsewire {
namespace {

class Loop {
 public:
  Loop(Workload& workload, const LoopOptions& options)
      : workload_(workload), options_(options), began_(options.clock()) {}

  LoopResult Run() {
    for (int caller = 0; caller < options_.callers; ++caller) {
      {
        const std::lock_guard lock(mutex_);
        if (!result_.first_failure.ok()) break;
        pending_ += kEventsPerCall;
      }
      Call(caller);
    }
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return pending_ == 0; });
    return result_;
  }

 private:
  // Start returns, and the call ends. They come in either order, and Run must outlast both.
  static constexpr int kEventsPerCall = 2;

  void Call(int caller) {
    workload_.Start(caller, [this, caller, sent = options_.clock()](const absl::Status& status) {
      if (Finish(caller, sent, status)) Call(caller);
    });
    const std::lock_guard lock(mutex_);
    CountEvent();
  }

  // Records a call, and returns whether its caller goes on.
  bool Finish(int caller, absl::Duration sent, const absl::Status& status) {
    const absl::Duration now = options_.clock();
    const absl::Status verdict = status.ok() ? workload_.Check(caller) : status;

    const std::lock_guard lock(mutex_);
    if (verdict.ok()) {
      result_.latencies.Add(now - sent);
    } else {
      ++(status.ok() ? result_.wrong_answers : result_.failed_calls);
      result_.first_failure.Update(verdict);
    }
    result_.elapsed = std::max(result_.elapsed, now - began_);
    const bool again = result_.first_failure.ok() && now - began_ < options_.duration;
    if (again) pending_ += kEventsPerCall;
    CountEvent();
    return again;
  }

  // Notifies with the lock held, since the loop is destroyed as soon as Run sees it idle.
  void CountEvent() {
    if (--pending_ == 0) idle_.notify_one();
  }

  Workload& workload_;
  const LoopOptions& options_;
  const absl::Duration began_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable idle_;
  int pending_ = 0;
  LoopResult result_;
};

}  // namespace

absl::Duration SteadyTime() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

double LoopResult::calls_per_second() const {
  if (elapsed == absl::ZeroDuration()) return 0;
  return static_cast<double>(latencies.count()) / absl::ToDoubleSeconds(elapsed);
}

LoopResult RunClosedLoop(Workload& workload, const LoopOptions& options) {
  return Loop(workload, options).Run();
}

int DefaultConnections(int callers, int cores) {
  // A connection keeps about one core busy. Half the cores are left for a server on this machine.
  constexpr int kCallersPerConnection = 4;
  constexpr int kMostConnections = 8;
  return std::clamp(std::min(callers / kCallersPerConnection, cores / 2), 1, kMostConnections);
}

}  // namespace sparsewire
