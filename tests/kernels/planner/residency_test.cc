// Which plans give way when the device has no room for a call.

#include <thread>

#include "tests/kernels/planner/scripted_kernels.h"

namespace sparsewire {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::SizeIs;

TEST_F(Planning, EvictsTheLeastRecentlyUsedMatrixAndRestoresItsPlanWithoutTiming) {
  steady_.declines = true;
  Limit(3.25);
  Planner second = NewPlanner();
  Planner third = NewPlanner();
  Tuned(planner_);
  Tuned(second);
  Chosen(planner_);
  Chosen(third);
  EXPECT_EQ(planner_.resident_bytes(), Bytes(1.5));
  EXPECT_EQ(second.resident_bytes(), 0);
  const double before = now;
  EXPECT_EQ(Chosen(second), "plain");
  EXPECT_EQ(Tuned(second), "narrow");
  EXPECT_EQ(now, before);
  EXPECT_EQ(options_.residency->evictions(), 2);
}

TEST_F(Planning, FreesNoPlanThatIsInUse) {
  Limit(1.5);
  Planner second = NewPlanner();
  std::optional<Choice> in_use = Must(planner_.Choose(*lane_, {}));
  EXPECT_THAT(second.Choose(*lane_, {}), Fails(reason::kOutOfMemory, "more bytes of memory"));
  in_use.reset();
  EXPECT_EQ(Chosen(second), "plain");
}

TEST_F(Planning, TunesAtNoCostToAMatrixThatWasUsedSince) {
  Limit(2);
  Planner hot = NewPlanner();
  ASSERT_TRUE(planner_.Claim({}));
  Chosen(hot);
  while (planner_.Step(*lane_).again) continue;
  EXPECT_EQ(hot.resident_bytes(), a_.bytes());
}

TEST_F(Planning, GivesACallerTheRoomOfAnotherMatrixsCandidatesAfterAnyStep) {
  narrow_.share_of_csr = 0.875;
  narrow_.variant_factors = {1.1};
  plain_.microseconds = {{1, 105}};
  Limit(1.875);
  bool unfinished = true;
  for (int steps = 1; unfinished; ++steps) {
    Planner tuned = NewPlanner();
    Planner called = NewPlanner();
    ASSERT_TRUE(tuned.Claim({}));
    for (int i = 0; i < steps; ++i) unfinished = tuned.Step(*lane_).again;
    ASSERT_OK(Call({&called})) << steps;
    while (tuned.Step(*lane_).again) continue;
    EXPECT_THAT(tuned.rankings(), SizeIs(1));
    EXPECT_EQ(budgets_->resident.used(), called.resident_bytes());
  }
}

TEST_F(Planning, EndsTuningThoughACallThatCanNeverFitFollowsEveryStep) {
  Limit(2);
  const auto take_too_much = [&](Lane& lane) {
    const std::array halves = {lane.Allocate(Bytes(1.5), Lifetime::kScratch),
                               lane.Allocate(Bytes(1.5), Lifetime::kScratch)};
  };
  ASSERT_TRUE(planner_.Claim({}));
  while (planner_.Step(*lane_).again) {
    ASSERT_THAT(Call({}, take_too_much), Fails(reason::kTooLarge, "resident memory"));
  }
  EXPECT_THAT(planner_.rankings().at(0).failures,
              Each(Field(&Failure::message, HasSubstr("a call needed its memory"))));
}

TEST_F(Planning, HasACallWaitForTheRoomOfAMatrixThatIsInUse) {
  Limit(1.5);
  Planner second = NewPlanner();
  std::jthread waiter;
  ASSERT_OK(Call({&planner_}, [&](Lane&) {
    waiter = std::jthread([&] { EXPECT_OK(Call({&second})); });
    while (options_.residency->evictions() == 0) std::this_thread::yield();
    EXPECT_EQ(budgets_->resident.used(), a_.bytes());
    EXPECT_EQ(second.resident_bytes(), 0);
  }));
  waiter.join();
  EXPECT_EQ(second.resident_bytes(), a_.bytes());
}

TEST_F(Planning, EvictsNothingForAMatrixOrATransposeThatCouldNeverFit) {
  Limit(1.5);
  ASSERT_OK(Call({&planner_}));
  const CanonicalCsr large = RandomCsr(
      1000, 255, [](int64_t) { return 200; }, DType::kF64, 1);
  Planner huge(large, Op::kNone, options_);
  Planner transposed(a_, Op::kTranspose, options_);
  const auto needs = [&](int64_t bytes) {
    return Fails(
        reason::kTooLarge,
        absl::StrCat(bytes, " bytes of resident memory at once, but the server has ", Bytes(1.5)));
  };
  EXPECT_THAT(Call({&huge}), needs(large.bytes()));
  EXPECT_THAT(Call({&transposed}), needs(Bytes(2)));
  EXPECT_EQ(options_.residency->evictions(), 0);
}

TEST_F(Planning, RefusesMatricesThatCouldNeverFitTogetherAndServesEachAlone) {
  Limit(1.5);
  Planner second = NewPlanner();
  EXPECT_THAT(Call({&planner_, &second}), Fails(reason::kTooLarge, absl::StrCat(Bytes(2))));
  EXPECT_OK(Call({&planner_}));
  EXPECT_OK(Call({&second}));
}

TEST_F(Planning, EvictsJustTheOldestMatrixForScratchThatACallTakesBesideItsPlan) {
  Limit(3);
  Planner second = NewPlanner();
  Planner third = NewPlanner();
  ASSERT_OK(Call({&planner_, &second, &third}));
  EXPECT_OK(Call({&planner_}, [](Lane& lane) { lane.Allocate(100, Lifetime::kScratch); }));
  EXPECT_EQ(second.resident_bytes(), 0);
  EXPECT_EQ(options_.residency->evictions(), 1);
}

TEST_F(Planning, GivesUpAMatrixsOtherPlansIfACallOnItNeedsTheirRoom) {
  Limit(2);
  Tuned(planner_);
  EXPECT_OK(Call({&planner_}, [&](Lane& lane) { lane.Allocate(Bytes(1), Lifetime::kScratch); }));
}

TEST_F(Planning, EvictsForADriverThatIsOutOfMemoryAndFailsOneCallIfThatIsNoHelp) {
  Planner second = NewPlanner();
  const auto driver_with = [&](int64_t bytes) {
    return [this, bytes](Lane& lane) {
      if (budgets_->resident.used() > bytes) lane.Fail(Error(reason::kOutOfMemory, "driver"));
    };
  };
  ASSERT_OK(Call({&planner_}));
  EXPECT_OK(Call({&second}, driver_with(Bytes(1))));
  EXPECT_THAT(Call({&second}, driver_with(0)), Fails(reason::kOutOfMemory, "driver"));
  EXPECT_OK(Call({&planner_, &second}));
}

TEST_F(Planning, EvictsNothingForWantOfWorkspace) {
  ASSERT_OK(Call({&planner_}));
  const auto take_too_much = [](Lane& lane) {
    const std::array both = {lane.Allocate(1), lane.Allocate(kSaturated)};
  };
  EXPECT_THAT(Call({}, take_too_much), Fails(reason::kOutOfMemory, "workspace"));
  EXPECT_EQ(options_.residency->evictions(), 0);
}

}  // namespace
}  // namespace sparsewire
