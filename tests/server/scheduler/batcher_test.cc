#include "server/scheduler/batcher.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "tests/server/scheduler/fake_job.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<int> Ids(const std::vector<Batcher::Waiting>& jobs) {
  std::vector<int> ids;
  ids.reserve(jobs.size());
  for (const Batcher::Waiting& each : jobs) ids.push_back(static_cast<FakeJob&>(*each.job).id);
  return ids;
}

class Batching : public ::testing::Test {
 protected:
  // Jobs are numbered from 1, in the order that they are added.
  FakeJob& Add(Ticket ticket, int count = 1) {
    FakeJob* last = nullptr;
    while (count-- > 0) {
      auto job = std::make_unique<FakeJob>(ticket, ++added_);
      last = job.get();
      batcher_.Add(std::move(job), now_);
    }
    return *last;
  }

  std::vector<int> Take() { return Ids(taken_.emplace_back(batcher_.Take(now_).batch)); }
  void FinishTheFirst() { batcher_.Done(taken_.front()); }

  Batcher batcher_{{.jobs = 3, .width = 10, .bytes = 100}};
  absl::Time now_ = absl::UnixEpoch();
  int added_ = 0;
  std::vector<std::vector<Batcher::Waiting>> taken_;
};

TEST_F(Batching, RunsALoneJobWithoutWaiting) {
  EXPECT_FALSE(batcher_.ready());
  Add({kKeyA});
  EXPECT_TRUE(batcher_.ready());
  EXPECT_THAT(Take(), ElementsAre(1));
  EXPECT_FALSE(batcher_.ready());
}

TEST_F(Batching, RunsSerialJobsOneAtATimeAndLetsOthersInBetweenTheirSteps) {
  FakeJob& first = Add({.key = kKeyA, .serial = true});
  Add({.key = kKeyA, .serial = true});
  EXPECT_THAT(Take(), ElementsAre(1));
  EXPECT_FALSE(batcher_.ready());
  Add({kKeyB});
  first.stated.bytes = 7;
  batcher_.Again(std::move(taken_.back()), now_);
  EXPECT_EQ(batcher_.queued_bytes(), 7);
  EXPECT_THAT(Take(), ElementsAre(3));
  EXPECT_THAT(Take(), ElementsAre(1));
  batcher_.Done(taken_.back());
  EXPECT_THAT(Take(), ElementsAre(2));
}

TEST_F(Batching, JoinsTheWaitingJobsOfOneKeyInOrder) {
  Add({kKeyA});
  Add({kKeyB});
  Add({kKeyA}, 3);
  EXPECT_THAT(Take(), ElementsAre(1, 3, 4));
  EXPECT_THAT(Take(), ElementsAre(2));
  EXPECT_THAT(Take(), ElementsAre(5));
}

TEST_F(Batching, StopsAtTheLimitsOnWidthAndBytes) {
  Add({.key = kKeyA, .width = 5}, 3);
  Add({.key = kKeyB, .bytes = 51}, 2);
  EXPECT_THAT(Take(), ElementsAre(1, 2));
  EXPECT_THAT(Take(), ElementsAre(4));
}

TEST_F(Batching, RunsAJobThatPassesALimitByItselfAlone) {
  Add({.key = kKeyA, .width = 1000, .bytes = 1000});
  Add({.key = kKeyA, .width = 1});
  EXPECT_THAT(Take(), ElementsAre(1));
  EXPECT_THAT(Take(), IsEmpty());
  FinishTheFirst();
  EXPECT_THAT(Take(), ElementsAre(2));
}

TEST_F(Batching, HoldsAJobUntilRunningBatchesLeaveItRoomAndLetsNoneOvertakeIt) {
  Add({.key = kKeyA, .bytes = 60});
  EXPECT_THAT(Take(), ElementsAre(1));
  Add({.key = kKeyB, .bytes = 60});
  Add({.key = kKeyA, .bytes = 1});
  EXPECT_FALSE(batcher_.ready());
  FinishTheFirst();
  EXPECT_THAT(Take(), ElementsAre(2));
  EXPECT_THAT(Take(), ElementsAre(3));
}

TEST_F(Batching, RunsAtMostTwoBatchesOfAKeySoThatTheNextOneGrows) {
  for (int id : {1, 2}) {
    Add({kKeyA});
    EXPECT_THAT(Take(), ElementsAre(id));
  }
  Add({kKeyA}, 2);
  EXPECT_THAT(Take(), IsEmpty());
  FinishTheFirst();
  EXPECT_THAT(Take(), ElementsAre(3, 4));
}

TEST_F(Batching, GivesAQuietMatrixItsTurnBesideABusyOne) {
  Add({kKeyA}, 100);
  Add({kKeyB});
  Take();
  FinishTheFirst();
  EXPECT_THAT(Take(), ElementsAre(101));
}

TEST_F(Batching, DropsAnExpiredOrAbandonedJobBeforeItReachesALane) {
  Add({.key = kKeyA, .deadline = now_ + absl::Milliseconds(20)});
  Add({kKeyA}).left = true;
  Add({.key = kKeyB, .deadline = now_ + absl::Milliseconds(201)});
  now_ += absl::Milliseconds(200);
  const Batcher::Decision decision = batcher_.Take(now_);
  EXPECT_THAT(Ids(decision.dropped), ElementsAre(1, 2));
  ASSERT_THAT(Ids(decision.batch), ElementsAre(3));
  EXPECT_EQ(now_ - decision.batch[0].since, absl::Milliseconds(200));
}

TEST_F(Batching, GivesALightPrincipalEveryOtherTurnHoweverManyKeysAGreedyOneHas) {
  for (int key = 10; key < 110; ++key) Add({.key = {.variant = key}, .principal = "greedy"});
  Add({.key = kKeyA, .principal = "light"});
  Add({.key = kKeyB, .principal = "light"});
  for (const int id : {1, 101, 2, 102, 3}) EXPECT_THAT(Take(), ElementsAre(id));
}

TEST_F(Batching, LetsALightPrincipalPassAGreedyOneOnTheSameKeyAndFillsItsBatch) {
  Add({.key = kKeyA, .principal = "greedy"}, 100);
  EXPECT_THAT(Take(), ElementsAre(1, 2, 3));
  EXPECT_THAT(Take(), ElementsAre(4, 5, 6));
  Add({.key = kKeyA, .principal = "light"});
  batcher_.Done(taken_[0]);
  EXPECT_THAT(Take(), ElementsAre(7, 8, 9));
  batcher_.Done(taken_[1]);
  EXPECT_THAT(Take(), ElementsAre(101, 10, 11));
}

TEST_F(Batching, SweepsOutWhatNobodyWantsFromAnywhereInTheQueue) {
  Add({kKeyA});
  Add({.key = kKeyA, .bytes = 5, .deadline = now_});
  Add({kKeyA});
  Add({.key = kKeyB, .principal = "gone"}).left = true;
  EXPECT_THAT(Ids(batcher_.Sweep(now_)), ElementsAre(2, 4));
  EXPECT_EQ(batcher_.queued_bytes(), 0);
  EXPECT_THAT(Take(), ElementsAre(1, 3));
  EXPECT_FALSE(batcher_.ready());
}

TEST_F(Batching, ExpectsAPrincipalToWaitForItsOwnQueueAtItsOwnPace) {
  Add({.key = kKeyA, .principal = "greedy"}, 33);
  EXPECT_EQ(batcher_.ExpectedWait("greedy"), absl::ZeroDuration());
  now_ += absl::Milliseconds(30);
  Take();
  EXPECT_EQ(batcher_.ExpectedWait("greedy"), absl::Milliseconds(300));
  EXPECT_EQ(batcher_.ExpectedWait("light"), absl::ZeroDuration());
}

TEST_F(Batching, DropsAJobThatWouldEndTooLateOnlyForOneThatWouldNot) {
  const Ticket hurried = {.key = kKeyA, .deadline = now_ + absl::Milliseconds(90)};
  Add({kKeyA});
  Take();
  const Ticket patient = {.key = kKeyA, .deadline = now_ + absl::Milliseconds(200)};
  Add(hurried);
  Add(patient);
  batcher_.Done(taken_.back(), absl::Milliseconds(100));
  EXPECT_THAT(Take(), ElementsAre(2, 3));
  Add(hurried);
  Add(patient, 3);
  const Batcher::Decision decision = batcher_.Take(now_);
  EXPECT_THAT(Ids(decision.dropped), ElementsAre(4));
  EXPECT_THAT(Ids(decision.batch), ElementsAre(5, 6, 7));
}

TEST_F(Batching, CountsWhatIsQueued) {
  Add({.key = kKeyA, .bytes = 10}, 4);
  EXPECT_EQ(batcher_.queued_jobs(), 4);
  EXPECT_EQ(batcher_.queued_bytes(), 40);
  Take();
  EXPECT_EQ(batcher_.queued_jobs(), 1);
  EXPECT_EQ(batcher_.queued_bytes(), 10);
}

TEST_F(Batching, HandsOutEveryJobOnceUnderSeededTraffic) {
  std::mt19937 random(1);
  std::vector<std::vector<Batcher::Waiting>> running;
  std::map<int, int> times_out;
  for (int tick = 0; tick < 3000 || batcher_.queued_jobs() > 0; ++tick) {
    now_ += absl::Milliseconds(1);
    if (tick < 3000) {
      Add({{.variant = int(random() % 4)},
           int64_t(random() % 7),
           int64_t(random() % 60),
           now_ + absl::Milliseconds(random() % 40),
           false,
           std::to_string(random() % 3)});
    }
    if (!running.empty() && random() % 2 == 0) {
      std::swap(running[random() % running.size()], running.back());
      batcher_.Done(running.back());
      running.pop_back();
    }
    if (tick % 7 == 0) {
      for (int id : Ids(batcher_.Sweep(now_))) ++times_out[id];
    }
    Batcher::Decision decision = batcher_.Take(now_);
    for (int id : Ids(decision.dropped)) ++times_out[id];
    for (int id : Ids(decision.batch)) ++times_out[id];
    if (decision.batch.empty()) continue;
    const BatchKey key = decision.batch[0].ticket.key;
    for (const Batcher::Waiting& each : decision.batch) {
      ASSERT_TRUE(each.ticket.key == key && each.ticket.deadline > now_);
    }
    running.push_back(std::move(decision.batch));
    int of_key = 0;
    int64_t bytes = 0;
    for (const auto& batch : running) {
      of_key += batch[0].ticket.key == key ? 1 : 0;
      for (const Batcher::Waiting& each : batch) bytes += each.ticket.bytes;
    }
    ASSERT_LE(of_key, Batcher::kMostRunningPerKey);
    ASSERT_LE(bytes, 100);
  }
  EXPECT_EQ(times_out.size(), 3000);
  EXPECT_THAT(times_out, ::testing::Each(::testing::Pair(::testing::_, 1)));
  EXPECT_EQ(batcher_.queued_bytes(), 0);
}

TEST(BatchingOff, RunsOneJobAtATime) {
  Batcher batcher({.jobs = 1});
  for (int id : {1, 2}) batcher.Add(std::make_unique<FakeJob>(Ticket{kKeyA}, id), {});
  EXPECT_THAT(Ids(batcher.Take({}).batch), ElementsAre(1));
}

}  // namespace
}  // namespace sparsewire
