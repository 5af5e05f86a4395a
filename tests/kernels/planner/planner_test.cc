#include "kernels/planner/planner.h"

#include <functional>
#include <map>
#include <random>
#include <string>
#include <thread>

#include "kernels/backends.h"
#include "kernels/cpu/cpu_lane.h"
#include "kernels/faults.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr double kMicrosecond = 1e-6;

absl::Status Lost() { return Error(reason::kDeviceLost, "an illegal address"); }

// How a made-up kernel behaves, and what has been asked of it.
struct Script {
  double share_of_csr = 0;                   // The size of its plan.
  std::map<int64_t, double> microseconds;    // From each width on.
  std::vector<double> variant_factors = {};  // On those times.
  bool declines = false;
  bool fails = false;
  bool variants_throw = false;
  int launches_before_loss = -1;  // Of the device. With 0 it is lost in the build.
  int slow_launches = 0;  // The first so many take a fifth longer, as if the device were busy.

  int builds = 0;
  int launches = 0;
};

// A Kernel::build has no state of its own.
std::array<Script, 4> scripts;
double now = 0;

class ScriptedPlan : public Plan {
 public:
  ScriptedPlan(Script& script, Buffer memory, double factor)
      : script_(script), memory_(std::move(memory)), factor_(factor) {}

  int64_t bytes() const override { return memory_.size(); }

  std::vector<PlanHandle> Variants(int64_t /*width*/) const override {
    if (script_.variants_throw) throw std::bad_alloc();
    std::vector<PlanHandle> variants;
    for (const double factor : script_.variant_factors) {
      variants.push_back(std::make_shared<ScriptedPlan>(script_, memory_, factor));
    }
    return variants;
  }

 private:
  void Enqueue(Lane& lane, View x, const Epilogue& /*epilogue*/, MutableView y) const override {
    if (script_.launches == script_.launches_before_loss) lane.Fail(Lost());
    EXPECT_NE(x.At<double>(x.rows() - 1, x.columns() - 1), 0);
    const double disturbance = script_.launches++ < script_.slow_launches ? 1.2 : 1;
    now += std::prev(script_.microseconds.upper_bound(y.columns()))->second * kMicrosecond *
           factor_ * disturbance;
  }

  Script& script_;
  const Buffer memory_;
  const double factor_;
};

template <size_t kIndex>
PlanHandle BuildScripted(Lane& lane, const ResidentCsr& a) {
  Script& script = scripts[kIndex];
  ++script.builds;
  if (script.declines) return nullptr;
  if (script.launches_before_loss == 0) lane.Fail(Lost());
  if (script.fails) lane.Fail(Error(reason::kOutOfMemory, "no room for a plan"));
  const auto bytes = static_cast<int64_t>(script.share_of_csr * static_cast<double>(a.bytes()));
  const Buffer memory =
      script.share_of_csr > 0 ? lane.Allocate(bytes, Lifetime::kResident) : Buffer().Holding(a);
  return std::make_shared<ScriptedPlan>(script, memory, 1);
}

const std::array<Kernel, 5> kKernels = {{
    {.name = "narrow", .instant = false, .max_width = 8, .build = BuildScripted<0>},
    {.name = "wide", .instant = false, .min_width = 2, .build = BuildScripted<1>},
    {.name = "steady", .instant = false, .deterministic = true, .build = BuildScripted<2>},
    {.name = "plain", .build = BuildScripted<3>},
    kReferenceKernel,
}};

class Planning : public ::testing::Test {
 protected:
  Planning() {
    narrow_ = {.share_of_csr = 0.5, .microseconds = {{1, 100}}};
    wide_ = {.share_of_csr = 0.75, .microseconds = {{1, 200}}};
    steady_ = {.share_of_csr = 0.875, .microseconds = {{1, 300}}};
    plain_ = {.microseconds = {{1, 400}}};
  }

  // The budget holds this many CSRs.
  void Limit(double csrs) {
    budgets_.reset(new Budgets{ByteBudget(), ByteBudget(Bytes(csrs))});
    lane_.emplace(*budgets_);
  }
  void SetUp() override { Limit(100); }

  int64_t Bytes(double csrs) const {
    return static_cast<int64_t>(csrs * static_cast<double>(a_.bytes()));
  }
  std::string Chosen(Planner& planner, Use use = {}) {
    return Must(planner.Choose(*lane_, use)).kernel->name;
  }
  std::string Tuned(Planner& planner, int64_t width = 1) {
    return planner.Tune(*lane_, width).kernel->name;
  }
  // One step of a call on all of `planners`, which does `more` while it holds their plans.
  absl::Status Call(
      const std::vector<Planner*>& planners,
      const std::function<void(Lane&)>& more = [](Lane&) {}) {
    CpuLane lane(*budgets_);
    return options_.residency->Run(lane, [&]() -> absl::Status {
      std::vector<Choice> choices;
      for (Planner* planner : planners) {
        ASSIGN_OR_RETURN(choices.emplace_back(), planner->Choose(lane, {}));
      }
      more(lane);
      return lane.Wait();
    });
  }
  Planner NewPlanner() const { return {a_, Op::kNone, options_}; }

  Script& narrow_ = scripts[0];
  Script& wide_ = scripts[1];
  Script& steady_ = scripts[2];
  Script& plain_ = scripts[3];
  // Over the least limit, and a multiple of 8 bytes.
  const CanonicalCsr a_ = RandomCsr(
      255, 255, [](int64_t) { return 200; }, DType::kF64, 1);
  Planner::Options options_ = {.kernels = kKernels, .clock = [] { return now; }};
  std::unique_ptr<Budgets> budgets_;
  std::optional<CpuLane> lane_;
  Planner planner_ = NewPlanner();
};

TEST_F(Planning, ServesAtOnceWithTheFirstInstantKernelAndMovesTheMatrixOnlyThen) {
  EXPECT_EQ(budgets_->resident.used(), 0);
  EXPECT_EQ(Chosen(planner_, {1}), "plain");
  EXPECT_EQ(Chosen(planner_, {1000}), "plain");
  EXPECT_EQ(plain_.builds, 1);
  EXPECT_EQ(planner_.resident_bytes(), a_.bytes());
  EXPECT_EQ(budgets_->resident.used(), a_.bytes());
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

constexpr Pieces kA = PlanPiece(0);
constexpr Pieces kB = PlanPiece(1);
constexpr Pieces kC = PlanPiece(2);
constexpr PieceBytes kBytes = {10, 8, 9, 7};

TEST(Select, TakesEachWinnerIfAllFitAndNothingElse) {
  const std::vector<std::vector<Offer>> classes = {{{kA, 1}, {kC, 2}}, {{kB, 1}, {kC, 2}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 100), kA | kB);
}

TEST(Select, WeighsClassesByRatioAndNotByTheirSeconds) {
  const std::vector<std::vector<Offer>> classes = {{{kA, 1}, {kB, 3}}, {{kB, 100}, {kA, 200}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 16), kA);
}

TEST(Select, CountsWhatIsRequiredAndWhatIsShared) {
  const std::vector<std::vector<Offer>> classes = {{{kA | kCsrPiece, 1}, {kB, 2}, {kC, 3}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 18), kA | kCsrPiece);
  EXPECT_EQ(Select(classes, kC, kBytes, 18), kB | kC);
}

TEST(Select, TakesTheSmallestSetIfNoneFits) {
  const std::vector<std::vector<Offer>> classes = {{{kB, 1}, {kC, 2}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 1), kC);
}

}  // namespace
}  // namespace sparsewire
