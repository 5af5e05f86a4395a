#include "client/cli/closed_loop.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using absl::Milliseconds;

// Answers calls in turn on a thread of its own, once all callers are waiting. On its clock a call
// takes 1 ms, and a check `check_ms`.
class FakeService : public Workload {
 public:
  struct Behavior {
    int callers = 1;
    int check_ms = 0;
    int failing_call = -1;
    int wrong_answer = -1;
  };

  explicit FakeService(Behavior behavior) : behavior_(behavior) {}

  LoopResult Run(absl::Duration duration) {
    const std::jthread server([this] { Serve(); });
    LoopResult result = RunClosedLoop(
        *this, {behavior_.callers, duration, [this] { return Milliseconds(now_ms_.load()); }});
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
    return result;
  }

  void Start(int /*caller*/, Done done) override {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(done));
    ++started_;
    changed_.notify_one();
  }

  absl::Status Check(int caller) override {
    now_ms_ += behavior_.check_ms;
    checked_.push_back(caller);
    return answered_ == behavior_.wrong_answer ? absl::DataLossError("wrong") : absl::OkStatus();
  }

  const std::vector<int>& checked() const { return checked_; }

 private:
  bool HasWork() const { return stopping_ || (started_ >= behavior_.callers && !waiting_.empty()); }

  Done NextCall() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return HasWork(); });
    if (stopping_) return nullptr;
    Done done = std::move(waiting_.front());
    waiting_.pop_front();
    return done;
  }

  void Serve() {
    while (Done done = NextCall()) {
      ++now_ms_;
      done(++answered_ == behavior_.failing_call ? absl::UnavailableError("gone")
                                                 : absl::OkStatus());
    }
  }

  const Behavior behavior_;
  std::atomic<int> now_ms_ = 0;
  int answered_ = 0;
  std::vector<int> checked_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Done> waiting_;
  int started_ = 0;
  bool stopping_ = false;
};

TEST(ClosedLoop, KeepsEveryCallerBusyUntilTheTimeIsUp) {
  FakeService service({.callers = 4});
  const LoopResult result = service.Run(Milliseconds(100));
  EXPECT_OK(result.first_failure);
  EXPECT_EQ(result.latencies.count(), 103);
  EXPECT_EQ(service.checked().size(), 103);
  EXPECT_EQ(result.latencies.max(), Milliseconds(4));
  EXPECT_DOUBLE_EQ(result.calls_per_second(), 1000);
}

TEST(ClosedLoop, MakesOneCallForEachCallerInNoTime) {
  FakeService service({.callers = 3});
  service.Run(absl::ZeroDuration());
  EXPECT_THAT(service.checked(), testing::ElementsAre(0, 1, 2));
}

TEST(ClosedLoop, LeavesChecksOutOfTheLatency) {
  EXPECT_EQ(FakeService({.check_ms = 9}).Run(Milliseconds(50)).latencies.max(), Milliseconds(1));
}

TEST(ClosedLoop, EndsAtAFailedCallOnceTheOthersAreBack) {
  const LoopResult result = FakeService({.callers = 3, .failing_call = 5}).Run(absl::Hours(1));
  EXPECT_TRUE(absl::IsUnavailable(result.first_failure));
  EXPECT_EQ(result.failed_calls, 1);
  EXPECT_EQ(result.wrong_answers, 0);
  EXPECT_EQ(result.latencies.count(), 6);
}

TEST(ClosedLoop, EndsAtAWrongAnswer) {
  const LoopResult result = FakeService({.wrong_answer = 3}).Run(absl::Hours(1));
  EXPECT_TRUE(absl::IsDataLoss(result.first_failure));
  EXPECT_EQ(result.wrong_answers, 1);
  EXPECT_EQ(result.latencies.count(), 2);
}

TEST(ClosedLoop, StartsNoMoreCallersAfterOneIsRefusedOnTheSpot) {
  struct Refusing : Workload {
    void Start(int /*caller*/, Done done) override { done(absl::InvalidArgumentError("no")); }
    absl::Status Check(int /*caller*/) override { return absl::OkStatus(); }
  } refusing;
  EXPECT_EQ(RunClosedLoop(refusing, {.callers = 8, .duration = absl::Hours(1)}).failed_calls, 1);
}

TEST(ClosedLoop, SuggestsConnectionsByCallersAndCores) {
  EXPECT_EQ(DefaultConnections(1, 16), 1);
  EXPECT_EQ(DefaultConnections(16, 16), 4);
  EXPECT_EQ(DefaultConnections(64, 1), 1);
  EXPECT_EQ(DefaultConnections(64, 16), 8);
  EXPECT_EQ(DefaultConnections(1000, 128), 8);
}

TEST(Latencies, GivePercentilesWithinHalfAPercentAbove) {
  Latencies latencies;
  EXPECT_EQ(latencies.Percentile(50), absl::ZeroDuration());
  EXPECT_EQ(latencies.mean(), absl::ZeroDuration());
  for (int ms = 100; ms >= 1; --ms) latencies.Add(Milliseconds(ms));
  for (const int percent : {1, 50, 90, 99}) {
    EXPECT_GE(latencies.Percentile(percent), Milliseconds(percent));
    EXPECT_LE(latencies.Percentile(percent), Milliseconds(percent) * 1.005);
  }
  EXPECT_EQ(latencies.Percentile(100), Milliseconds(100));
  EXPECT_EQ(latencies.mean(), Milliseconds(50.5));
}

}  // namespace
}  // namespace sparsewire
