#include "client/cpp/route.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// How long a call pauses, in all, for a replica to take it. That outlasts a proxy's health checks,
// and gRPC's longest wait to reconnect.
constexpr absl::Duration kPatience = absl::Seconds(5);
// When a lone address takes no connection, there is most likely nothing to wait for.
constexpr absl::Duration kPatienceWithLoneServer = absl::Milliseconds(500);
constexpr absl::Duration kFirstPause = absl::Milliseconds(10);
constexpr absl::Duration kLongestPause = absl::Milliseconds(250);

// A call may itself be what ended a replica that worked on it for this long, or lost its device.
// Then it must not go on to end them all.
constexpr absl::Duration kSuspectAfter = absl::Seconds(1);
constexpr int kMostSuspectBreaks = 2;

// Behind a proxy or a DNS name, a read finds the replica that holds its matrix only by chance.
constexpr int kMostBlindTries = 32;
constexpr absl::Duration kLongestBlindSearch = absl::Seconds(10);

}  // namespace

Route::Route(Network& network, const Intent& intent, absl::Time deadline)
    : network_(network), intent_(intent), deadline_(deadline), backoff_(deadline) {}

Route::~Route() {
  if (in_flight_) network_.balancer.Release(member_, Setback::kNone);
}

Heading Route::Begin() {
  member_ = network_.balancer.Take(tried_);
  in_flight_ = true;
  began_ = absl::Now();
  tried_.set(member_);
  // A proxy would send the name straight back to the replica that has just failed it.
  const absl::string_view matrix = failovers_ == 0 ? intent_.matrix : absl::string_view();
  return {network_.balancer.NextLine(member_), matrix, deadline_};
}

std::optional<absl::Time> Route::End(const absl::Status& outcome) {
  const Setback setback = SetbackOf(outcome);
  network_.balancer.Release(member_, setback);
  in_flight_ = false;
  if (setback == Setback::kNone) return std::nullopt;
  if (setback == Setback::kBusy) return AfterOverload(outcome, absl::Now());

  if (setback == Setback::kNoStore) {
    if (store_failure_.ok()) store_failed_at_ = absl::Now();
    store_failure_ = outcome;
  }
  if (intent_.effect != Intent::Effect::kRead) {
    may_have_waited_ |= intent_.waits && setback == Setback::kDraining;
    may_have_run_ |= setback == Setback::kBroken || setback == Setback::kNoStore;
    // The server has itself retried the store, which all the replicas share.
    if (setback == Setback::kNoStore) return std::nullopt;
    if (may_have_run_ && intent_.effect == Intent::Effect::kSingleWrite) return std::nullopt;
  }
  if (!network_.failover || setback == Setback::kSilent) return std::nullopt;
  ++failovers_;
  const absl::Time now = absl::Now();
  const bool suspect =
      setback == Setback::kBroken &&
      (now - began_ >= kSuspectAfter || ReasonOf(outcome) == reason::kDeviceLost.name);
  if (suspect && ++suspect_breaks_ == kMostSuspectBreaks) return std::nullopt;
  const auto next = setback == Setback::kNoStore ? AfterStoreFailure(now) : AfterLoss(setback, now);
  return next && *next < deadline_ ? next : std::nullopt;
}

std::optional<absl::Time> Route::AfterOverload(const absl::Status& refusal, absl::Time now) {
  ++network_.refusals;
  if (!network_.retry_overload) return std::nullopt;
  if (network_.balancer.HasOther(tried_) && now < deadline_) return now;
  StartRound();
  return backoff_.NextAttempt(refusal, now);
}

std::optional<absl::Time> Route::AfterStoreFailure(absl::Time now) {
  if (network_.balancer.HasOther(tried_)) return now;
  const std::vector<std::string>& members = network_.balancer.endpoint().members;
  const bool tried_all = members.size() > 1 && std::ranges::none_of(members, IsDnsName);
  if (tried_all || failovers_ >= kMostBlindTries || now - store_failed_at_ > kLongestBlindSearch) {
    return std::nullopt;
  }
  return now;
}

std::optional<absl::Time> Route::AfterLoss(Setback setback, absl::Time now) {
  const Balancer& balancer = network_.balancer;
  if (balancer.HasOther(tried_)) return now;
  absl::Duration patience = kPatience;
  if (setback == Setback::kUnreached) {
    if (!balancer.reached()) return std::nullopt;
    if (!balancer.endpoint().has_replicas()) patience = kPatienceWithLoneServer;
  }
  if (paused_ >= patience || intent_.hurried) return std::nullopt;
  StartRound();
  // The first repeat does not pause: behind a proxy or a DNS name, it goes to another replica.
  const absl::Duration pause = pause_;
  paused_ += pause;
  pause_ = std::clamp(2 * pause, kFirstPause, kLongestPause);
  return now + Jittered(pause);
}

void Route::StartRound() { tried_ = MemberSet().set(member_); }

absl::Status Route::Verdict(const absl::Status& failure) const {
  absl::Status verdict = failure;
  if (ReasonOf(failure).empty()) {
    const std::vector<std::string>& members = network_.balancer.endpoint().members;
    if (!store_failure_.ok()) {
      verdict = store_failure_;
    } else if (members.size() > 1) {
      verdict = Prefixed(Quoted(members[member_]) + ": ", failure);
    }
  }
  const bool unanswered = absl::IsUnavailable(verdict) || absl::IsDeadlineExceeded(verdict);
  // The generation that a repeat finds changed may be the doing of the attempt before it.
  if (!may_have_run_ && !(may_have_waited_ && (unanswered || absl::IsAborted(verdict)))) {
    return verdict;
  }
  if (!unanswered) {
    verdict = WithRequestId(absl::UnavailableError(verdict.message()), RequestIdOf(verdict));
  }
  return Suffixed(verdict, "; the write may have happened");
}

}  // namespace sparsewire
