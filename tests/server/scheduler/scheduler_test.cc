#include "server/scheduler/scheduler.h"

#include <atomic>
#include <latch>
#include <optional>
#include <random>

#include "absl/time/clock.h"
#include "kernels/backends.h"
#include "server/scheduler/worker_pool.h"
#include "tests/server/scheduler/held_lane.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

struct Outcome {
  int steps = 0;
  absl::Status status = absl::UnknownError("never finished");
  int64_t batch_size = 0;
};

class Scheduling : public ::testing::Test {
 protected:
  void Submit(Ticket ticket, Outcome& outcome, const absl::Status& result = absl::OkStatus()) {
    auto job = std::make_unique<FakeJob>(ticket);
    job->step = [&outcome, result] { return ++outcome.steps, result; };
    job->finish = [&outcome](absl::Status status, const Ride& ride) {
      outcome.status = std::move(status);
      outcome.batch_size = ride.batch_size;
    };
    scheduler_->Submit(std::move(job));
  }

  void Drain() { scheduler_.reset(); }

  const std::unique_ptr<Backend> backend_ = OpenCpuBackend();
  std::optional<Scheduler> scheduler_{std::in_place, NewLanes(*backend_, 1), Batcher::Limits{}};
};

TEST_F(Scheduling, StepsAJobUntilItIsDoneOrAbandonedAndFinishesItOnce) {
  std::string events;
  {
    const HeldLane held(*scheduler_);
    for (const BatchKey& key : {kKeyA, kKeyB}) {
      auto job = std::make_unique<FakeJob>(Ticket{key});
      job->steps = key == kKeyA ? 3 : 1000;
      job->step = [&events, &job = *job, key] {
        events += key == kKeyA ? "a" : "b";
        job.left = job.steps == 999;
        return absl::OkStatus();
      };
      job->finish = [&](const absl::Status& status, const Ride&) {
        events += status.ok() ? "." : "!";
      };
      scheduler_->Submit(std::move(job));
    }
  }
  Drain();
  EXPECT_EQ(events, "ababa.!");
}

TEST_F(Scheduling, RunsWhatWaitedTogetherAsOneStepAndGivesEachJobItsResult) {
  Outcome first;
  Outcome second;
  Outcome other;
  {
    const HeldLane held(*scheduler_);
    Submit({kKeyA}, first, Error(reason::kOutOfMemory, "full"));
    Submit({kKeyB}, other);
    Submit({kKeyA}, second);
    EXPECT_EQ(scheduler_->queued_jobs(), 3);
  }
  Drain();
  EXPECT_EQ(first.steps + second.steps, 1);
  EXPECT_EQ(second.batch_size, 2);
  EXPECT_THAT(first.status, Fails(reason::kOutOfMemory, "full"));
  EXPECT_THAT(second.status, Fails(reason::kOutOfMemory, "full"));
  EXPECT_OK(other.status);
}

TEST_F(Scheduling, EndsAnExpiredJobWithoutRunningIt) {
  Outcome late;
  Submit({.key = kKeyA, .deadline = absl::Now()}, late);
  Drain();
  EXPECT_EQ(late.steps, 0);
  EXPECT_THAT(late.status, Fails(reason::kExpired, "queued"));
}

TEST_F(Scheduling, FinishesEachOfManyJobsOnceWhileDeadlinesRaceWithTheLanes) {
  scheduler_.emplace(NewLanes(*backend_, 4), Batcher::Limits{});
  std::vector<std::atomic<int>> finishes(10'000);
  const auto submit_every_other = [&](int first) {
    std::mt19937 random(first);
    for (size_t i = first; i < finishes.size(); i += 2) {
      auto job = std::make_unique<FakeJob>(
          Ticket{.key = {.variant = int(random() % 3)},
                 .deadline = absl::Now() + absl::Microseconds(random() % 100)});
      job->finish = [&finishes, i](const absl::Status&, const Ride&) { ++finishes[i]; };
      scheduler_->Submit(std::move(job));
    }
  };
  {
    const std::jthread odd(submit_every_other, 1);
    submit_every_other(0);
  }
  Drain();
  EXPECT_EQ(std::count(finishes.begin(), finishes.end(), 1), finishes.size());
}

TEST_F(Scheduling, PatrolEndsAnExpiredJobWhileTheLaneIsBusy) {
  Outcome late;
  Outcome patient;
  const absl::Time later = absl::Now() + absl::Hours(1);
  {
    const HeldLane held(*scheduler_);
    Submit({.key = kKeyA}, patient);
    Submit({.key = kKeyA, .deadline = absl::Now()}, late);
    scheduler_->Patrol(later, absl::InfiniteDuration());
    EXPECT_THAT(late.status, Fails(reason::kExpired, "queued"));
    EXPECT_EQ(scheduler_->queued_jobs(), 1);
  }
  Drain();
  EXPECT_OK(patient.status);
}

TEST_F(Scheduling, AStepThatLosesTheDeviceEndsEveryWaitingJobAndEveryLaterOne) {
  Outcome faulty;
  Outcome waiting;
  Outcome later;
  std::promise<void> failed;
  {
    const HeldLane held(*scheduler_);
    Submit({kKeyA}, faulty, Error(reason::kDeviceLost, "an illegal address"));
    auto job = std::make_unique<FakeJob>(Ticket{kKeyB});
    job->finish = [&](absl::Status status, const Ride&) {
      waiting.status = std::move(status);
      failed.set_value();
    };
    scheduler_->Submit(std::move(job));
  }
  failed.get_future().wait();
  Submit({kKeyB}, later);
  EXPECT_THAT(scheduler_->status(), Fails(reason::kDeviceLost, "an illegal address"));
  Drain();
  for (const Outcome* each : {&faulty, &waiting, &later}) {
    EXPECT_THAT(each->status, Fails(reason::kDeviceLost, "an illegal address"));
  }
  EXPECT_EQ(later.steps, 0);
}

TEST_F(Scheduling, TakesALaneForHungOnlyOnceOneStepHasHeldItTooLong) {
  absl::Time now = absl::Now();
  const auto patrol = [&](int times, absl::Duration period) {
    for (int i = 0; i < times; ++i) scheduler_->Patrol(now += period, absl::Minutes(1));
  };
  patrol(100, absl::Seconds(1));
  Outcome waiting;
  const HeldLane held(*scheduler_);
  Submit({kKeyA}, waiting);
  patrol(50, absl::Seconds(1));
  patrol(1, absl::Hours(9));  // The clock is set forward, and then back.
  patrol(1, -absl::Hours(9));
  EXPECT_OK(scheduler_->status());
  patrol(10, absl::Seconds(1));
  EXPECT_THAT(scheduler_->status(), Fails(reason::kDeviceLost, "held it for over 1m"));
  EXPECT_THAT(waiting.status, Fails(reason::kDeviceLost, "hangs"));
}

TEST_F(Scheduling, FailsOnlyTheBatchThatTheHostRefusesMemory) {
  Outcome refused;
  Outcome next;
  auto job = std::make_unique<FakeJob>(Ticket{kKeyA});
  job->step = []() -> absl::Status { throw std::bad_alloc(); };
  job->finish = [&](absl::Status status, const Ride&) { refused.status = std::move(status); };
  scheduler_->Submit(std::move(job));
  Submit({kKeyB}, next);
  Drain();
  EXPECT_THAT(refused.status, Fails(reason::kOutOfMemory, "too little memory"));
  EXPECT_OK(next.status);
}

TEST(WorkerPool, GrowsSoThatTasksWhichBlockOnEachOtherAllRun) {
  std::latch all_running(20);
  std::atomic<int> done = 0;
  {
    WorkerPool workers;
    for (int i = 0; i < 20; ++i) {
      workers.Run([&] {
        all_running.arrive_and_wait();
        ++done;
      });
    }
  }
  EXPECT_EQ(done, 20);
}

TEST(WorkerPool, LeavesAThreadForOthersHoweverManyTasksOnePrincipalBlocks) {
  std::latch light_ran(1);
  std::atomic<int> done = 0;
  {
    WorkerPool workers(3, 2);
    for (int i = 0; i < 10; ++i) workers.Run([&] { light_ran.wait(), ++done; }, "greedy");
    workers.Run([&] { light_ran.count_down(); }, "light");
  }
  EXPECT_EQ(done, 10);
}

TEST(WorkerPool, RunsWhatIsQueuedInOrderOnceItCannotGrow) {
  std::vector<int> order;
  {
    WorkerPool workers(1);
    for (int i = 0; i < 3; ++i) workers.Run([&order, i] { order.push_back(i); });
  }
  EXPECT_THAT(order, ::testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace sparsewire
