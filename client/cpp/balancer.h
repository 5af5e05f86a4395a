#pragma once

#include <atomic>
#include <bitset>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/address.h"
#include "client/cpp/attempts.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/setback.h"

namespace sparsewire {

// Positions among an endpoint's members.
using MemberSet = std::bitset<kMostMembers>;

// Chooses the member for each attempt. One that fails is benched: it takes no calls while another
// serves, until it answers a probe, for which no call waits. The addresses of one DNS name are one
// member, within which gRPC takes turns. Thread-safe.
class Balancer {
 public:
  // Each member has `connections` lines, each opened by its first call.
  Balancer(Endpoint endpoint, int connections);
  ~Balancer();

  const Endpoint& endpoint() const { return endpoint_; }

  // Asks all the members of a list at once, and returns when one answers. The rest come into use as
  // they do. The error tells of each member. A lone member is left to the first call.
  absl::Status AwaitAny(absl::Time deadline);

  // Whether a server has ever answered.
  bool reached() const { return reached_; }

  // The member with the fewest calls in progress, among those that serve and are not in `tried` if
  // there are any. Each Take is followed by one Release.
  size_t Take(const MemberSet& tried);
  void Release(size_t member, Setback setback);

  Line& NextLine(size_t member);

  // Whether a member serves that is not in `tried`.
  bool HasOther(const MemberSet& tried) const;

 private:
  // From the best to the worst to send a call to: one that refuses does so at once.
  enum class Standing : uint8_t { kServes, kRefuses, kSilent };

  struct Member {
    std::deque<Line> lines;
    std::atomic<size_t> turn = 0;
    std::atomic<int64_t> calls = 0;
    std::atomic<Standing> standing = Standing::kServes;
    std::atomic<bool> draining = false;  // Whether its last answer was NOT_SERVING.

    // Guarded by the mutex.
    absl::Time draining_since;
    bool probing = false;
    absl::Time probed_at = absl::InfinitePast();
    absl::Status last_probe;
    std::jthread prober;
  };

  void ReopenIfStuck(Member& member, Setback setback);
  void ProbeIfDue(size_t member);
  void Probe(const std::stop_token& stop, size_t member);
  absl::Status FailureOfAll() const;

  const Endpoint endpoint_;
  std::atomic<size_t> turn_;
  std::atomic<bool> reached_ = false;
  std::mutex mutex_;
  std::condition_variable probed_;
  std::deque<Member> members_;
};

}  // namespace sparsewire
