#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/lane.h"
#include "server/scheduler/batcher.h"
#include "server/scheduler/job.h"

namespace sparsewire {

// Gives each lane a thread that runs whatever the batcher decides. Thread-safe.
class Scheduler {
 public:
  Scheduler(std::vector<std::unique_ptr<Lane>> lanes, Batcher::Limits limits);

  // Runs what is queued first.
  ~Scheduler();

  // Never blocks.
  void Submit(std::unique_ptr<Job> job);

  int64_t queued_jobs() const;
  int64_t queued_bytes() const;

 private:
  void Serve(Lane& lane);
  void Run(Lane& lane, std::vector<Batcher::Waiting> batch);

  // Blocks. Empty once the scheduler is stopping and has nothing left for this lane.
  Batcher::Decision Next();

  mutable std::mutex mutex_;
  std::condition_variable work_;
  Batcher batcher_;
  bool stopping_ = false;
  const std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsewire
