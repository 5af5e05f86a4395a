#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "kernels/lane.h"
#include "server/scheduler/batcher.h"
#include "server/scheduler/job.h"

namespace sparsewire {

// Gives each lane a thread that runs whatever the batcher decides. Thread-safe.
class Scheduler {
 public:
  // A lane that runs out of work watches for more for `watch` before it sleeps, one lane at a time.
  // That takes a core, and spares the next job the time to wake a thread.
  Scheduler(std::vector<std::unique_ptr<Lane>> lanes, Batcher::Limits limits,
            absl::Duration watch = absl::ZeroDuration());

  // Runs what is queued first.
  ~Scheduler();

  // Never blocks.
  void Submit(std::unique_ptr<Job> job);

  // Ends with `why` every job that waits, now or later. A step that loses the device does this.
  void Close(const absl::Status& why);

  // OK, or the first reason that it was closed for.
  absl::Status status() const;

  // To be called several times a second. Ends the jobs that nobody waits for any more, and closes
  // with DEVICE_LOST if a step has held its lane for `longest_step`.
  void Patrol(absl::Time now, absl::Duration longest_step);

  absl::Duration ExpectedWait(const std::string& principal) const;
  int64_t queued_jobs() const;
  int64_t queued_bytes() const;

 private:
  struct Station {
    std::unique_ptr<Lane> lane;
    // Guarded by `mutex_`: how long the step in progress has been seen to last, and until when.
    absl::Duration held;
    std::optional<absl::Time> seen;
  };

  void Serve(Station& station);
  void Run(Station& station, std::vector<Batcher::Waiting> batch);

  // Blocks. Empty once the scheduler is stopping and has nothing left for this lane.
  Batcher::Decision Next(Station& station);

  // These two need `mutex_`. Watch lets go of it meanwhile.
  void Watch(std::unique_lock<std::mutex>& lock);
  void WakeALaneIfReady();

  const absl::Duration watch_;
  std::atomic<bool> watching_ = false;  // Changes under `mutex_`.
  mutable std::mutex mutex_;
  std::condition_variable work_;
  Batcher batcher_;
  absl::Status status_;
  bool stopping_ = false;
  std::vector<Station> stations_;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsewire
