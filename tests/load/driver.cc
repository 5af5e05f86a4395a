#include "tests/load/driver.h"

#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "client/cli/closed_loop.h"
#include "core/parallel.h"
#include "tests/load/arrivals.h"

namespace sparsewire::load {

// The tally judges each call, so the loop hears of no failure and never stops early.
class Driver::Callers : public Workload {
 public:
  Callers(Driver& driver, Tally& tally, int count) : driver_(driver), tally_(tally) {
    for (int i = 0; i < count; ++i) choices_.emplace_back(driver.seeds_());
  }

  void Start(int caller, Done done) override {
    driver_.Send(tally_, choices_[caller](), SteadyTime(),
                 [done = std::move(done)]() mutable { done(absl::OkStatus()); });
  }

  absl::Status Check(int /*caller*/) override { return absl::OkStatus(); }

 private:
  Driver& driver_;
  Tally& tally_;
  std::vector<Random> choices_;
};

Driver::Driver(const Setting& setting, const Traffic& traffic, const Endpoint& endpoint,
               uint64_t seed)
    : setting_(setting),
      traffic_(traffic),
      connections_(DefaultConnections(/*callers=*/64, ThreadCount())),
      transport_(endpoint,
                 {.connections = connections_, .retry_overload = false, .failover = false}),
      seeds_(seed) {}

void Driver::Send(Tally& tally, uint64_t choice, absl::Duration intended,
                  absl::AnyInvocable<void()> then) {
  const absl::Duration now = SteadyTime();
  tally.Sent(intended, now);
  traffic_.Send(transport_, choice, absl::Now() + setting_.deadline - (now - intended),
                [&tally, intended, then = std::move(then)](
                    absl::Duration ended, const absl::StatusOr<CallInfo>& checked) mutable {
                  tally.Ended(intended, ended, checked);
                  then();
                });
}

absl::StatusOr<Figures> Driver::RunClosed(int callers) {
  Tally tally(SteadyTime(), setting_.duration, setting_.deadline);
  Callers workload(*this, tally, callers);
  RunClosedLoop(workload, {.callers = callers, .duration = setting_.duration});
  return tally.Finish();
}

absl::StatusOr<Figures> Driver::RunOpen(double per_second) {
  const absl::Duration start = SteadyTime();
  const absl::Duration end = start + setting_.duration;
  Tally tally(start, setting_.duration, setting_.deadline);
  // Poisson processes add up to one, so each thread has its own.
  const auto pace = [&](uint64_t seed) {
    Random choices(seed);
    Arrivals arrivals(per_second / connections_, choices());
    while (SteadyTime() < end) {
      const absl::Duration intended = std::min(start + arrivals.Next(), end);
      absl::SleepFor(intended - SteadyTime());
      if (intended < end) Send(tally, choices(), intended);
    }
  };
  {
    std::vector<std::jthread> pacers;
    for (int i = 0; i < connections_; ++i) pacers.emplace_back(pace, seeds_());
  }
  return tally.Finish();
}

}  // namespace sparsewire::load
