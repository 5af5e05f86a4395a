// The job of one call, and what it gives back to its operation.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "core/buffer.h"
#include "core/convergence.h"
#include "server/ops/caller.h"
#include "server/scheduler/job.h"

namespace sparsewire {

struct PlainResult {
  Buffer y;
  std::string kernels;  // With commas between.
  Ride ride;
  std::vector<Convergence> convergence;  // Of an iteration.
};

// Runs exactly once.
using PlainCallback = absl::AnyInvocable<void(absl::StatusOr<PlainResult>)>;

// Called only when a lane takes the job, so that queued calls hold no result.
using ResultAllocator = std::function<Buffer(int64_t bytes)>;

// Takes its caller's turns and deadline, and ends when its caller leaves. Its batch-mates are
// always of its own class.
class CallerJob : public Job {
 public:
  CallerJob(std::shared_ptr<const Caller> caller, PlainCallback done)
      : caller_(std::move(caller)), done_(std::move(done)) {}

  Ticket ticket() const final;
  bool abandoned() const final { return caller_->has_left(); }
  absl::StatusOr<StepOutcome> Step(Lane& lane, std::span<Job* const> batch) final;
  void Finish(absl::Status status, const Ride& ride) final;

 private:
  // The key, the width and the bytes of the next step.
  virtual Ticket Needs() const = 0;

  // As Job::Step.
  virtual absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> batch) = 0;

  // All but the ride. It is called once, even after a failure, and frees what the job holds.
  virtual PlainResult TakeResult() = 0;

  const std::shared_ptr<const Caller> caller_;
  PlainCallback done_;
  const absl::Time submitted_ = absl::Now();
  absl::Duration earlier_steps_;  // The scheduler times only the last.
};

}  // namespace sparsewire
