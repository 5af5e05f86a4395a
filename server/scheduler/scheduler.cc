#include "server/scheduler/scheduler.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"

namespace sparsewire {

Scheduler::Scheduler(std::vector<std::unique_ptr<Lane>> lanes, Batcher::Limits limits)
    : batcher_(limits), lanes_(std::move(lanes)) {
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    threads_.emplace_back([this, &lane] { Serve(*lane); });
  }
}

Scheduler::~Scheduler() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_.notify_all();
}

void Scheduler::Submit(std::unique_ptr<Job> job) {
  const absl::Time now = absl::Now();
  const std::lock_guard lock(mutex_);
  batcher_.Add(std::move(job), now);
  if (batcher_.ready()) work_.notify_one();
}

int64_t Scheduler::queued_jobs() const {
  const std::lock_guard lock(mutex_);
  return batcher_.queued_jobs();
}

int64_t Scheduler::queued_bytes() const {
  const std::lock_guard lock(mutex_);
  return batcher_.queued_bytes();
}

Batcher::Decision Scheduler::Next() {
  std::unique_lock lock(mutex_);
  while (!batcher_.ready() && !stopping_) work_.wait(lock);
  Batcher::Decision decision = batcher_.Take(absl::Now());
  if (batcher_.ready()) work_.notify_one();
  return decision;
}

void Scheduler::Serve(Lane& lane) {
  while (true) {
    Batcher::Decision decision = Next();
    if (decision.batch.empty() && decision.dropped.empty()) return;
    for (const Batcher::Waiting& each : decision.dropped) {
      each.job->Finish(
          each.ticket.deadline <= absl::Now()
              ? Error(reason::kExpired, "the deadline passed while the call was queued")
              : Error(reason::kAbandoned, "the caller left while the call was queued"),
          {});
    }
    if (!decision.batch.empty()) Run(lane, std::move(decision.batch));
  }
}

void Scheduler::Run(Lane& lane, std::vector<Batcher::Waiting> batch) {
  std::vector<Job*> jobs;
  jobs.reserve(batch.size());
  for (const Batcher::Waiting& each : batch) jobs.push_back(each.job.get());

  const absl::Time start = absl::Now();
  const absl::StatusOr<Progress> progress =
      CatchBadAlloc([&] { return jobs.front()->Step(lane, jobs); });
  absl::Status status = progress.status();
  if (!status.ok()) {
    status.Update(lane.Wait());  // A step that was cut short may have left work on the lane.
    spdlog::error("a batch of {} failed: {}", jobs.size(), std::string(status.message()));
  }
  const absl::Duration compute_time = absl::Now() - start;
  {
    // Another lane may start the key's next batch while this one sends its replies.
    const std::lock_guard lock(mutex_);
    if (progress.ok() && *progress == Progress::kAgain) {
      return batcher_.Again(std::move(batch), start + compute_time);
    }
    batcher_.Done(batch);
    if (batcher_.ready()) work_.notify_one();
  }
  for (const Batcher::Waiting& each : batch) {
    each.job->Finish(status, {std::ssize(batch), start - each.since, compute_time});
  }
}

}  // namespace sparsewire
