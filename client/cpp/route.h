#pragma once

#include <atomic>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/attempts.h"
#include "client/cpp/backoff.h"
#include "client/cpp/balancer.h"
#include "client/cpp/intent.h"
#include "client/cpp/types.h"

namespace sparsewire {

// What the calls of one client share.
struct Network {
  Network(const Endpoint& endpoint, const ClientOptions& options)
      : balancer(endpoint, options.connections),
        retry_overload(options.retry_overload),
        failover(options.failover) {}

  Balancer balancer;
  const bool retry_overload;
  const bool failover;
  std::atomic<int64_t> refusals = 0;
};

// The attempts at one request: where each goes, and whether and when another follows.
class Route {
 public:
  // Both must outlive this.
  Route(Network& network, const Intent& intent, absl::Time deadline);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route();

  // These two alternate. End returns the time of the next attempt, or nothing if there is none.
  Heading Begin();
  std::optional<absl::Time> End(const absl::Status& outcome);

  // What to tell the caller, once the last attempt has failed with `failure`.
  absl::Status Verdict(const absl::Status& failure) const;

 private:
  std::optional<absl::Time> AfterOverload(const absl::Status& refusal, absl::Time now);
  std::optional<absl::Time> AfterStoreFailure(absl::Time now);
  std::optional<absl::Time> AfterLoss(Setback setback, absl::Time now);
  void StartRound();

  Network& network_;
  const Intent& intent_;
  const absl::Time deadline_;
  Backoff backoff_;

  size_t member_ = 0;
  bool in_flight_ = false;
  absl::Time began_;  // The last attempt.
  MemberSet tried_;   // Since the last pause.
  int failovers_ = 0;
  int suspect_breaks_ = 0;
  absl::Duration pause_;   // The last for a lost replica.
  absl::Duration paused_;  // Their sum.
  absl::Status store_failure_;
  absl::Time store_failed_at_;  // For the first time.
  bool may_have_run_ = false;
  bool may_have_waited_ = false;
};

}  // namespace sparsewire
