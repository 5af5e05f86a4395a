#include "server/ops/caller_job.h"

#include <typeinfo>

namespace sparsewire {

Ticket CallerJob::ticket() const {
  Ticket ticket = Needs();
  ticket.key.kind = &typeid(*this);
  ticket.deadline = caller_->deadline();
  ticket.principal = caller_->principal();
  return ticket;
}

absl::StatusOr<StepOutcome> CallerJob::Step(Lane& lane, std::span<Job* const> batch) {
  const absl::Time start = absl::Now();
  absl::StatusOr<StepOutcome> outcome = Work(lane, batch);
  if (outcome.ok() && *outcome == StepOutcome::kAgain) earlier_steps_ += absl::Now() - start;
  return outcome;
}

void CallerJob::Finish(absl::Status status, const Ride& ride) {
  PlainResult result = TakeResult();
  if (!status.ok()) return done_(std::move(status));
  result.ride = ride;
  if (earlier_steps_ != absl::ZeroDuration()) {
    result.ride.compute_time += earlier_steps_;
    result.ride.queue_time = absl::Now() - submitted_ - result.ride.compute_time;
  }
  done_(std::move(result));
}

}  // namespace sparsewire
