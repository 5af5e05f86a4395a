#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/latencies.h"
#include "client/cpp/types.h"
#include "tests/load/report.h"

namespace sparsewire::load {

// A failure's reason, or its code if the server gave none.
std::string NameOfFailure(const absl::Status& failure);

// What one run of calls came to. Rates are per second.
struct Figures {
  double offered = 0;  // Calls that were really sent.
  double goodput = 0;  // Right answers within their deadline.
  double refused = 0;
  double late = 0;
  double busy_lanes = 0;  // How many lanes served these calls, on average.
  Latencies latencies;    // Of every call that was not refused, from its intended start.
  Latencies lags;         // From each call's intended start to its real one.
  int64_t checked = 0;    // Right answers in the whole run.

  // `first`, and then these.
  Row After(Row first) const;
};

// Counts what happens in a run after its first fifth, in which queues fill. What ends after the run
// does not count either, as a draining queue would flatter the server. Times are those of
// SteadyTime. Thread-safe.
class Tally {
 public:
  Tally(absl::Duration start, absl::Duration length, absl::Duration deadline);

  void Sent(absl::Duration intended, absl::Duration now);

  // Any failure but overload or a deadline fails the run, whenever it comes.
  void Ended(absl::Duration intended, absl::Duration now, const absl::StatusOr<CallInfo>& checked);

  // Waits until every call that was sent has ended.
  absl::StatusOr<Figures> Finish();

 private:
  bool Counts(absl::Duration now) const { return now >= from_ && now < until_; }

  const absl::Duration from_;
  const absl::Duration until_;
  const absl::Duration deadline_;
  const double rate_of_one_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable idle_;
  int64_t in_flight_ = 0;
  Figures figures_;
  absl::Status fault_;
};

}  // namespace sparsewire::load
