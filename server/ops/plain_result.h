// What a computing job gives back to its operation.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "core/buffer.h"
#include "core/convergence.h"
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

// The times of a job that may take several steps, of which the scheduler tells only the last.
class StepTimes {
 public:
  // At the end of each step but the last.
  void CountStep(absl::Time start) { earlier_ += absl::Now() - start; }

  Ride Whole(Ride last) const {
    if (earlier_ == absl::ZeroDuration()) return last;
    last.compute_time += earlier_;
    last.queue_time = absl::Now() - submitted_ - last.compute_time;
    return last;
  }

 private:
  absl::Time submitted_ = absl::Now();
  absl::Duration earlier_;
};

}  // namespace sparsewire
