// Callers that each start their next call as soon as the last one ends. The loop has no threads of
// its own, and knows nothing of what is called.
#pragma once

#include <functional>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cli/latencies.h"

namespace sparsewire {

// What the callers do. They are numbered from 0, and each has one call in flight at a time.
class Workload {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;

  virtual ~Workload() = default;

  // Starts a call without blocking. `done` runs once: on another thread, unless the call fails.
  virtual void Start(int caller, Done done) = 0;

  // Judges the answer to the caller's latest call. Its time does not count as latency.
  virtual absl::Status Check(int caller) = 0;
};

// The time on a clock that is never set back, since some fixed moment.
absl::Duration SteadyTime();

struct LoopOptions {
  int callers = 1;
  absl::Duration duration;  // Each caller makes at least one call, however short this is.
  std::function<absl::Duration()> clock = SteadyTime;
};

struct LoopResult {
  Latencies latencies;  // Of the calls that succeeded and passed their check.
  int64_t failed_calls = 0;
  int64_t wrong_answers = 0;
  absl::Status first_failure;  // Of either kind. No call is started after it.
  absl::Duration elapsed;      // Until the last call ended.

  double calls_per_second() const;
};

// Returns when every call has ended, and `workload` is no longer in use.
LoopResult RunClosedLoop(Workload& workload, const LoopOptions& options);

// How many connections suit this many callers on a machine with this many cores.
int DefaultConnections(int callers, int cores);

}  // namespace sparsewire
