#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"
#include "kernels/faults.h"
#include "server/scheduler/admission.h"

namespace sparsewire {
namespace {

// After a longer gap, the clock was set or the whole process was paused. Neither is a hung lane.
constexpr absl::Duration kMostBetweenPatrols = absl::Seconds(1);

absl::Status WhyDropped(const Batcher::Waiting& dropped) {
  const absl::Time now = absl::Now();
  if (dropped.ticket.deadline <= now) {
    return Error(reason::kExpired, "the deadline passed while the call was queued");
  }
  if (dropped.job->abandoned()) {
    return Error(reason::kAbandoned, "the caller left while the call was queued");
  }
  return Overloaded("the call waited until its batch could not have ended by its deadline",
                    now - dropped.since);
}

void FinishDropped(const std::vector<Batcher::Waiting>& dropped) {
  for (const Batcher::Waiting& each : dropped) each.job->Finish(WhyDropped(each), {});
}

}  // namespace

Scheduler::Scheduler(std::vector<std::unique_ptr<Lane>> lanes, Batcher::Limits limits,
                     absl::Duration watch)
    : watch_(watch), batcher_(limits) {
  for (std::unique_ptr<Lane>& lane : lanes) stations_.push_back({std::move(lane)});
  for (Station& station : stations_) threads_.emplace_back([this, &station] { Serve(station); });
}

Scheduler::~Scheduler() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_.notify_all();
}

void Scheduler::Submit(std::unique_ptr<Job> job) {
  const absl::Time now = absl::Now();
  std::unique_lock lock(mutex_);
  if (const absl::Status status = status_; !status.ok()) {
    lock.unlock();
    return job->Finish(status, {});
  }
  batcher_.Add(std::move(job), now);
  WakeALaneIfReady();
}

void Scheduler::Close(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  status_.Update(why);
  const std::vector<Batcher::Waiting> waiting = batcher_.Sweep(absl::InfiniteFuture());
  lock.unlock();
  for (const Batcher::Waiting& each : waiting) each.job->Finish(why, {});
}

absl::Status Scheduler::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Scheduler::Patrol(absl::Time now, absl::Duration longest_step) {
  std::unique_lock lock(mutex_);
  const std::vector<Batcher::Waiting> dropped = batcher_.Sweep(now);
  WakeALaneIfReady();
  absl::Duration longest;
  for (Station& station : stations_) {
    if (!station.seen) continue;
    station.held += std::clamp(now - *station.seen, absl::ZeroDuration(), kMostBetweenPatrols);
    station.seen = now;
    longest = std::max(longest, station.held);
  }
  lock.unlock();
  FinishDropped(dropped);
  if (longest >= longest_step) {
    Close(Error(reason::kDeviceLost, "a lane hangs: one step has held it for over ",
                absl::FormatDuration(longest_step)));
  }
}

absl::Duration Scheduler::ExpectedWait(const std::string& principal) const {
  const std::lock_guard lock(mutex_);
  return batcher_.ExpectedWait(principal);
}

int64_t Scheduler::queued_jobs() const {
  const std::lock_guard lock(mutex_);
  return batcher_.queued_jobs();
}

int64_t Scheduler::queued_bytes() const {
  const std::lock_guard lock(mutex_);
  return batcher_.queued_bytes();
}

void Scheduler::WakeALaneIfReady() {
  if (batcher_.ready() && !watching_.exchange(false)) work_.notify_one();
}

void Scheduler::Watch(std::unique_lock<std::mutex>& lock) {
  watching_ = true;
  lock.unlock();
  const auto until = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(watch_);
  // To block on the mutex would be to sleep after all.
  while (std::chrono::steady_clock::now() < until && (watching_ || !lock.try_lock())) {
  }
  if (!lock.owns_lock()) lock.lock();
  watching_ = false;
}

Batcher::Decision Scheduler::Next(Station& station) {
  std::unique_lock lock(mutex_);
  if (!batcher_.ready() && !watching_ && watch_ > absl::ZeroDuration()) Watch(lock);
  while (!batcher_.ready() && !stopping_) work_.wait(lock);
  const absl::Time now = absl::Now();
  Batcher::Decision decision = batcher_.Take(now);
  station.held = absl::ZeroDuration();
  if (!decision.batch.empty()) station.seen = now;
  WakeALaneIfReady();
  return decision;
}

void Scheduler::Serve(Station& station) {
  while (true) {
    Batcher::Decision decision = Next(station);
    if (decision.batch.empty() && decision.dropped.empty()) return;
    FinishDropped(std::exchange(decision.dropped, {}));
    if (!decision.batch.empty()) Run(station, std::move(decision.batch));
  }
}

void Scheduler::Run(Station& station, std::vector<Batcher::Waiting> batch) {
  std::vector<Job*> jobs;
  jobs.reserve(batch.size());
  for (const Batcher::Waiting& each : batch) jobs.push_back(each.job.get());

  const absl::Time start = absl::Now();
  const absl::StatusOr<StepOutcome> progress =
      CatchBadAlloc([&] { return jobs.front()->Step(*station.lane, jobs); });
  absl::Status status = progress.status();
  if (!status.ok()) {
    // A step that was cut short may have left work on the lane.
    const absl::Status lane = station.lane->Wait();
    if (IsDeviceLost(lane)) status = lane;
    if (IsDeviceLost(status)) Close(status);
  }
  const absl::Duration compute_time = absl::Now() - start;
  {
    // Another lane may start the key's next batch while this one sends its replies.
    const std::lock_guard lock(mutex_);
    station.seen.reset();
    if (progress.ok() && *progress == StepOutcome::kAgain) {
      if (status_.ok()) return batcher_.Again(std::move(batch), start + compute_time);
      status = status_;
    }
    batcher_.Done(batch, compute_time);
    WakeALaneIfReady();
  }
  for (Batcher::Waiting& each : batch) {
    std::exchange(each.job, {})
        ->Finish(status, {std::ssize(batch), start - each.since, compute_time});
  }
}

}  // namespace sparsewire
