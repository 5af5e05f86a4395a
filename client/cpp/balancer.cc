#include "client/cpp/balancer.h"

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "proto/transport.h"

namespace sparsewire {
namespace {

// Not gRPC's health check, which one draining backend could fail for a whole proxy.
constexpr const char* kProbeMethod = "/sparsewire.v1.SparsewireService/Info";
constexpr absl::Duration kProbeInterval = absl::Milliseconds(250);
constexpr absl::Duration kProbeTimeout = absl::Seconds(10);

// A draining server keeps its connections, so neither DNS nor a balancer of connections would be
// asked for its successor. A member that has only refused for this long gets new ones.
constexpr absl::Duration kStuckAfter = absl::Milliseconds(500);

}  // namespace

// The first turn is random, or else every short-lived program would call the same member.
Balancer::Balancer(Endpoint endpoint, int connections)
    : endpoint_(std::move(endpoint)), turn_(std::random_device()()) {
  for (const std::string& address : endpoint_.members) {
    Member& member = members_.emplace_back();
    for (int i = 0; i < connections; ++i) member.lines.emplace_back(endpoint_, address);
  }
}

Balancer::~Balancer() {
  for (Member& member : members_) member.prober = {};  // Cancels the probe, and waits for its end.
}

absl::Status Balancer::AwaitAny(absl::Time deadline) {
  if (members_.size() == 1) return absl::OkStatus();
  for (size_t i = 0; i < members_.size(); ++i) {
    members_[i].standing = Standing::kSilent;
    members_[i].last_probe = absl::DeadlineExceededError("Deadline Exceeded");
    ProbeIfDue(i);
  }
  std::unique_lock lock(mutex_);
  probed_.wait_until(lock, absl::ToChronoTime(std::min(deadline, absl::Now() + kProbeTimeout)),
                     [&] { return reached_ || std::ranges::none_of(members_, &Member::probing); });
  if (!reached_) RETURN_IF_ERROR(FailureOfAll());
  reached_ = true;
  return absl::OkStatus();
}

absl::Status Balancer::FailureOfAll() const {
  std::vector<std::string> causes;
  for (size_t i = 0; i < members_.size(); ++i) {
    const absl::Status& failure = members_[i].last_probe;
    // A server is there. The first call will outwait its refusal, or else report it.
    if (!ReasonOf(failure).empty()) {
      return SetbackOf(failure) == Setback::kNone ? failure : absl::OkStatus();
    }
    causes.emplace_back(endpoint_.Explain(endpoint_.members[i], failure).message());
  }
  return absl::UnavailableError(absl::StrJoin(causes, "; "));
}

size_t Balancer::Take(const MemberSet& tried) {
  if (members_.size() == 1) return 0;
  const auto rank = [&](size_t i) {
    return std::tuple(members_[i].standing.load(), tried[i], members_[i].calls.load());
  };
  const size_t first = turn_;
  size_t best = first % members_.size();
  for (size_t step = 0; step < members_.size(); ++step) {
    const size_t i = (first + step) % members_.size();
    if (members_[i].standing != Standing::kServes) ProbeIfDue(i);
    if (rank(i) < rank(best)) best = i;
  }
  turn_ = best + 1;
  ++members_[best].calls;
  return best;
}

void Balancer::Release(size_t member, Setback setback) {
  if (setback == Setback::kNone && !reached_) reached_ = true;
  ReopenIfStuck(members_[member], setback);
  if (members_.size() == 1) return;
  --members_[member].calls;
  if (setback == Setback::kSilent) {
    members_[member].standing = Standing::kSilent;
  } else if (setback == Setback::kUnreached || setback == Setback::kDraining ||
             setback == Setback::kBroken) {
    members_[member].standing = Standing::kRefuses;
  }
}

Line& Balancer::NextLine(size_t member) {
  std::deque<Line>& lines = members_[member].lines;
  return lines[members_[member].turn.fetch_add(1, std::memory_order_relaxed) % lines.size()];
}

bool Balancer::HasOther(const MemberSet& tried) const {
  for (size_t i = 0; i < members_.size(); ++i) {
    if (!tried[i] && members_[i].standing == Standing::kServes) return true;
  }
  return false;
}

void Balancer::ReopenIfStuck(Member& member, Setback setback) {
  if (setback != Setback::kDraining) {
    if (member.draining) member.draining = false;
    return;
  }
  const absl::Time now = absl::Now();
  const std::lock_guard lock(mutex_);
  if (!member.draining.exchange(true)) member.draining_since = now;
  if (absl::AbsDuration(now - member.draining_since) < kStuckAfter) return;
  member.draining = false;
  for (Line& line : member.lines) line.Reopen();
}

void Balancer::ProbeIfDue(size_t member) {
  Member& benched = members_[member];
  const absl::Time now = absl::Now();
  const std::lock_guard lock(mutex_);
  if (absl::AbsDuration(now - benched.probed_at) < kProbeInterval) return;
  if (benched.probing) {
    benched.standing = Standing::kSilent;
    return;
  }
  benched.probing = true;
  benched.probed_at = now;
  benched.prober =
      std::jthread([this, member](const std::stop_token& stop) { Probe(stop, member); });
}

void Balancer::Probe(const std::stop_token& stop, size_t member) {
  const grpc::ByteBuffer request = ToByteBuffer({});
  grpc::CompletionQueue queue;
  UnaryAttempt attempt({NextLine(member), "", absl::Now() + kProbeTimeout}, kProbeMethod, request,
                       queue);
  attempt.Start(&attempt);
  const std::stop_callback cancel(stop, [&] { attempt.Cancel(); });
  Await(queue);

  Member& probed = members_[member];
  const std::lock_guard lock(mutex_);
  probed.probing = false;
  probed.last_probe = attempt.Status();
  if (probed.last_probe.ok()) {
    probed.standing = Standing::kServes;
    reached_ = true;
  } else if (absl::Now() - probed.probed_at < kProbeInterval) {
    probed.standing = Standing::kRefuses;
  }
  probed_.notify_all();
}

}  // namespace sparsewire
