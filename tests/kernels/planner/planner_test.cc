#include "kernels/planner/planner.h"

#include <random>
#include <thread>

#include "kernels/backends.h"
#include "kernels/faults.h"
#include "tests/kernels/planner/scripted_kernels.h"

namespace sparsewire {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST_F(Planning, ServesAtOnceWithTheFirstInstantKernelAndMovesTheMatrixOnlyThen) {
  EXPECT_EQ(budgets_->resident.used(), 0);
  EXPECT_EQ(Chosen(planner_, {1}), "plain");
  EXPECT_EQ(Chosen(planner_, {1000}), "plain");
  EXPECT_EQ(plain_.builds, 1);
  EXPECT_EQ(planner_.resident_bytes(), a_.bytes());
  EXPECT_EQ(budgets_->resident.used(), a_.bytes());
}

TEST_F(Planning, TriesAConvolutionsPlanThatFindsNoRoomEverMoreRarely) {
  const auto convolve = [&](int times) {
    std::string kernel;
    while (times-- > 0) kernel = Must(planner_.ChooseForWindow(*lane_, {})).kernel->name;
    return kernel;
  };
  narrow_.fails = true;
  EXPECT_EQ(convolve(100), "plain");
  EXPECT_EQ(narrow_.builds, 7);
  narrow_.fails = false;
  EXPECT_EQ(convolve(27), "plain");
  EXPECT_EQ(convolve(1), "narrow");
  EXPECT_EQ(convolve(100), "narrow");
  EXPECT_EQ(narrow_.builds, 8);
}

TEST_F(Planning, TellsOfAFaultInAConvolutionsPlanButGivesUpOneThatCanNeverFit) {
  narrow_.fails = true;
  narrow_.failure = reason::kDeviceFailure;
  EXPECT_THAT(planner_.ChooseForWindow(*lane_, {}), Fails(reason::kDeviceFailure, ""));
  narrow_.failure = reason::kTooLarge;
  for (int i = 0; i < 3; ++i) {
    EXPECT_STREQ(Must(planner_.ChooseForWindow(*lane_, {})).kernel->name, "plain");
  }
  EXPECT_EQ(narrow_.builds, 2);
}

TEST_F(Planning, RanksEveryVariantOfEveryKernelThatFitsButNotTheReference) {
  steady_.variant_factors = {2, 0.25};
  const Standing standing = planner_.Tune(*lane_, 1);
  std::vector<std::string> order;
  for (const Timing& timing : standing.ranking->timings) {
    order.push_back(absl::StrCat(timing.kernel->name, timing.variant, " ", timing.seconds * 1e6));
  }
  EXPECT_THAT(order,
              ElementsAre("steady2 75", "narrow0 100", "steady0 300", "plain0 400", "steady1 600"));
  EXPECT_EQ(Must(planner_.Choose(*lane_, {})).variant, 2);
  EXPECT_EQ(standing.bytes, Bytes(0.875));
  EXPECT_EQ(steady_.builds, 1);
  EXPECT_EQ(wide_.builds, 0);
}

TEST_F(Planning, TunesEachClassThatIsUsedOnceAtItsTopWidthAndReusesKeptPlans) {
  wide_.microseconds = {{1, 200}, {8, 50}};
  EXPECT_EQ(Tuned(planner_, 2), "narrow");
  EXPECT_EQ(Tuned(planner_, 5), "wide");
  EXPECT_EQ(Chosen(planner_, {4}), "narrow");
  EXPECT_EQ(Chosen(planner_, {7}), "wide");
  EXPECT_FALSE(planner_.Claim({8}));
  EXPECT_EQ(narrow_.builds, 1);
  EXPECT_THAT(planner_.standings(), SizeIs(2));
}

TEST_F(Planning, TimesANarrowerWidthIfTheWorkspaceIsSmall) {
  options_.trial_bytes = 2 * 255 * 100 * 8;
  Planner planner = NewPlanner();
  EXPECT_EQ(planner.Tune(*lane_, 70).ranking->width, 100);
}

TEST_F(Planning, LetsOneCallerClaimAndKeepsEachStepShort) {
  ASSERT_TRUE(planner_.Claim({1}));
  EXPECT_FALSE(planner_.Claim({4}));
  EXPECT_TRUE(planner_.standings()[1].pending);
  for (bool again = true; again;) {
    const double before = now;
    again = planner_.Step(*lane_).again;
    EXPECT_LT(now - before, 2500 * kMicrosecond);
    EXPECT_EQ(budgets_->workspace.used(), 0);
  }
  EXPECT_FALSE(planner_.tuning());
  EXPECT_THAT(planner_.rankings(), SizeIs(2));
  EXPECT_FALSE(planner_.standings()[1].pending);
}

TEST_F(Planning, SpendsFewLaunchesOnLongProductsAndOnLosers) {
  narrow_.microseconds = {{1, 10'000}};
  steady_ = {.share_of_csr = 1, .microseconds = {{1, 500'000}}, .variant_factors = {1, 1, 1}};
  plain_.microseconds = {{1, 5'000'000}};
  Tuned(planner_);
  EXPECT_EQ(narrow_.launches, 2);
  EXPECT_EQ(steady_.launches, 2);
  EXPECT_EQ(plain_.launches, 1);
}

TEST_F(Planning, FindsAWinnerByThreePerCentWhoseFirstSampleWasDisturbed) {
  steady_.microseconds = {{1, 97}};
  steady_.slow_launches = 15;
  EXPECT_EQ(Tuned(planner_), "steady");
}

TEST_F(Planning, PassesOverAKernelThatDeclines) {
  narrow_.declines = true;
  EXPECT_EQ(Tuned(planner_), "steady");
  EXPECT_THAT(planner_.rankings(), ElementsAre(Field(&Ranking::timings, SizeIs(2))));
}

TEST_F(Planning, LeavesTheDefaultServingIfNoPlanCanBeBuiltAndTriesAgainLater) {
  narrow_.fails = steady_.fails = true;
  const Standing standing = planner_.Tune(*lane_, 1);
  EXPECT_STREQ(standing.kernel->name, "plain");
  EXPECT_THAT(standing.ranking->failures,
              AllOf(SizeIs(2), Each(Field(&Failure::message, HasSubstr("no room")))));
  narrow_.fails = false;
  for (int i = 1; i < Standings::kUsesBeforeRetry; ++i) ASSERT_FALSE(planner_.Claim({}));
  planner_.Recall(*standing.ranking);
  EXPECT_EQ(Tuned(planner_), "narrow");
}

TEST_F(Planning, GoesOnWithoutAKernelWhoseVariantsRunOutOfHostMemory) {
  narrow_.variants_throw = true;
  EXPECT_EQ(Tuned(planner_), "steady");
  EXPECT_THAT(planner_.rankings().at(0).failures, SizeIs(1));
}

TEST_F(Planning, GivesUpTheLeadersPlanToTimeAnotherAndBuildsItAgain) {
  Limit(2);
  EXPECT_EQ(Tuned(planner_), "narrow");
  EXPECT_THAT(planner_.rankings(), ElementsAre(Field(&Ranking::timings, SizeIs(3))));
  EXPECT_EQ(narrow_.builds, 2);
}

TEST_F(Planning, KeepsTheCsrOnlyWhileThereIsRoomAndServesNewWidthsWithoutIt) {
  Tuned(planner_, 1);
  EXPECT_EQ(budgets_->resident.used(), Bytes(1.5));
  Tuned(planner_, 16);
  EXPECT_EQ(budgets_->resident.used(), Bytes(1.25));
  EXPECT_EQ(Chosen(planner_, {32}), "wide");
  EXPECT_EQ(planner_.resident_bytes(), Bytes(1.25));
  plain_.microseconds = {{1, 400}, {32, 1}};
  EXPECT_EQ(Tuned(planner_, 32), "plain");
  EXPECT_LE(budgets_->resident.used(), Bytes(2));
}

TEST_F(Planning, BuildsARunnerUpThatServesSeveralClassesWhenTheWinnersDoNotFit) {
  narrow_.share_of_csr = wide_.share_of_csr = 1.25;
  steady_.microseconds = {{1, 150}, {2, 250}};
  EXPECT_EQ(Tuned(planner_, 1), "narrow");
  EXPECT_EQ(Tuned(planner_, 16), "steady");
  EXPECT_EQ(Chosen(planner_, {1}), "steady");
  EXPECT_EQ(budgets_->resident.used(), Bytes(1.875));
}

TEST_F(Planning, NeverKeepsMoreThanTwiceTheCsrOnceIdle) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto draw = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  for (int round = 0; round < 20; ++round) {
    for (Script* script : {&narrow_, &wide_, &steady_, &plain_}) {
      if (script != &plain_) script->share_of_csr = draw(12) / 8.0;
      for (const WidthClass& each : kWidthClasses) script->microseconds[each.least] = 500 * draw(9);
    }
    Planner planner = NewPlanner();
    for (int call = 0; call < 8; ++call) {
      const Use use = {draw(1 << draw(8)), draw(8) == 1};
      Chosen(planner, use);
      for (bool again = planner.Claim(use); again;) again = planner.Step(*lane_).again;
      ASSERT_LE(planner.resident_bytes(), Bytes(2));
      ASSERT_EQ(budgets_->resident.used(), planner.resident_bytes());
    }
  }
}

TEST_F(Planning, BuildsARecalledWinnerWithoutTimingAnything) {
  narrow_.variant_factors = {0.5};
  Tuned(planner_);
  const double before = now;
  Planner again = NewPlanner();
  again.Recall(planner_.rankings()[0]);
  EXPECT_EQ(again.Tune(*lane_, 1).variant, 1);
  EXPECT_EQ(now, before);
  EXPECT_EQ(steady_.builds, 1);
}

TEST_F(Planning, FallsBackOnTheRunnerUpIfARecalledWinnerCannotBeBuilt) {
  Tuned(planner_);
  narrow_.fails = true;
  Planner again = NewPlanner();
  again.Recall(planner_.rankings()[0]);
  EXPECT_EQ(Tuned(again), "steady");
}

TEST_F(Planning, EndsWithNoRankingWhereverTheDeviceIsLost) {
  steady_.microseconds = {{1, 101}};
  Tuned(planner_);
  const int launches = steady_.launches;
  for (int sound = 0; sound < launches; sound += 3) {
    steady_.launches = 0;
    steady_.launches_before_loss = sound;
    Planner planner = NewPlanner();
    Planner::Outcome outcome = {.again = planner.Claim({})};
    while (outcome.again) outcome = planner.Step(*lane_);
    EXPECT_THAT(outcome.failure, Fails(reason::kDeviceLost, "illegal address")) << sound;
    EXPECT_THAT(planner.rankings(), IsEmpty());
    EXPECT_FALSE(planner.tuning());
  }
}

TEST_F(Planning, DoesNotBlameARecalledWinnerForTheLossOfTheDevice) {
  Tuned(planner_);
  narrow_.launches_before_loss = 0;
  Planner again = NewPlanner();
  again.Recall(planner_.rankings()[0]);
  ASSERT_TRUE(again.Claim({}));
  EXPECT_THAT(again.Step(*lane_).failure, Fails(reason::kDeviceLost, "illegal address"));
  EXPECT_THAT(again.rankings().at(0).failures, IsEmpty());
}

TEST_F(Planning, ReportsALostDeviceThatAnotherErrorWouldHide) {
  struct LostLane : CpuLane {
    using CpuLane::CpuLane;
    void DoWait() override { Fail(Lost()); }
  } lane(*budgets_);
  lane.Fail(Error(reason::kDeviceFailure, "execution failed"));
  EXPECT_THAT(lane.Wait(), Fails(reason::kDeviceLost, "illegal address"));
  EXPECT_THAT(Attempt(lane, []() -> absl::Status { throw std::bad_alloc(); }),
              Fails(reason::kDeviceLost, "illegal address"));
}

TEST_F(Planning, TimesNothingHoweverOftenARecalledWinnerFails) {
  Tuned(planner_);
  narrow_.fails = true;
  Planner again = NewPlanner();
  for (int i = 0; i < 100; ++i) {
    again.Recall(planner_.rankings()[0]);
    ASSERT_TRUE(again.Claim({}));
    for (Planner::Outcome outcome = {.again = true}; outcome.again;) {
      outcome = again.Step(*lane_);
      ASSERT_FALSE(outcome.ranked) << i;
    }
  }
}

TEST_F(Planning, ServesDeterministicProductsWithOneKernelThatCountsInTheLimit) {
  Tuned(planner_);
  for (const int64_t width : {1, 8, 1000}) {
    EXPECT_EQ(Chosen(planner_, {width, true}), "steady");
    EXPECT_FALSE(planner_.Claim({width, true}));
  }
  EXPECT_EQ(steady_.builds, 2);
  EXPECT_EQ(Chosen(planner_), "narrow");
  EXPECT_EQ(budgets_->resident.used(), Bytes(1.375));
}

TEST_F(Planning, RefusesADeterministicProductIfNoKernelIs) {
  Planner planner(a_, Op::kNone, {.kernels = std::span(kKernels).subspan(3, 1)});
  EXPECT_THAT(planner.Choose(*lane_, {1, true}), Fails(reason::kInvalidField, "--kernels"));
}

TEST(Planner, GivesTheTransposeAPlanOfItsOwnAndKeepsNothingElse) {
  const std::unique_ptr<Backend> backend = OpenCpuBackend();
  const std::unique_ptr<Lane> lane = Must(backend->NewLane());
  Planner planner(Sparse({{1, 2, 0}, {0, 3, 4}}), Op::kTranspose, {backend->kernels()});
  EXPECT_THAT(planner.Tune(*lane, 1).ranking->failures, IsEmpty());
  std::vector<double> y(3);
  lane->Product(*Must(planner.Choose(*lane, {})).plan, std::vector<double>{1, 10}, {}, y);
  EXPECT_THAT(y, ElementsAre(1, 32, 40));
}

TEST(CpuDevice, NamesTheProcessorSinceRankingsAreCachedByDevice) {
  EXPECT_THAT(OpenCpuBackend()->device(), ::testing::MatchesRegex(".+, [0-9]+ CPU threads"));
}

}  // namespace
}  // namespace sparsewire
