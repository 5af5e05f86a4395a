#include "server/ops/tuner.h"

#include <array>
#include <functional>
#include <future>

#include "absl/strings/str_replace.h"
#include "kernels/cpu/cpu_lane.h"
#include "kernels/cpu/threaded_kernel.h"
#include "server/ops/put.h"
#include "server/store/notes.h"
#include "tests/server/ops/rig.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/support/matrices.h"

namespace sparsewire {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

struct GoneCaller : PatientCaller {
  bool has_left() const override { return true; }
};

// A Kernel::build has no state of its own.
std::function<void(Lane&)> at_each_build;

// The CPU, with a second kernel that runs `at_each_build` and declines.
class HookedBackend : public Backend {
 public:
  HookedBackend() : Backend({}, kGiB, Buffer::Allocate) {}

  absl::StatusOr<std::unique_ptr<Lane>> NewLane() override {
    return std::make_unique<CpuLane>(budgets());
  }
  const char* name() const override { return "cpu"; }
  std::string device() const override { return "hooked"; }
  int useful_lanes() const override { return 1; }
  std::span<const Kernel> kernels() const override { return kernels_; }

 private:
  static PlanHandle Build(Lane& lane, const ResidentCsr& /*a*/) {
    at_each_build(lane);
    return nullptr;
  }

  const std::array<Kernel, 2> kernels_ = {
      {kThreadedKernel, {.name = "hooked", .instant = false, .build = Build}}};
};

class Tuning : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped()) Restart();
  }
  void TearDown() override { rig_.reset(); }

  std::unique_ptr<Store> OpenStore() const { return Must(OpenDirectoryStore(directory_.path())); }

  // A server that knows only what is in the store.
  void Restart(InterceptedStore::Hook before = nullptr) {
    rig_.reset();
    auto store = std::make_unique<InterceptedStore>(OpenStore());
    store->before = std::move(before);
    rig_.emplace(Must(Open()), std::move(store));
  }

  void RestartWithHook(std::function<void(Lane&)> hook) {
    at_each_build = std::move(hook);
    rig_.emplace(std::make_unique<HookedBackend>(), OpenStore());
  }

  Operator PutA() { return {Must(Put(rig_->context, {"a"}, a_.array())).matrix}; }

  std::future<absl::Status> WhenTuned(
      const Operator& a, std::shared_ptr<const Caller> caller = std::make_shared<PatientCaller>()) {
    auto promise = std::make_shared<std::promise<absl::Status>>();
    rig_->tuner.WhenTuned(a, std::move(caller),
                          [promise](const absl::Status& status) { promise->set_value(status); });
    return promise->get_future();
  }

  Standing UseAndWait(Op op = Op::kNone) {
    const Operator a = {.matrix = Must(rig_->catalog.Open({"a"})), .op = op};
    rig_->tuner.Note(a, {});
    EXPECT_OK(WhenTuned(a).get());
    return a.planner().standings().at(0);
  }

  std::vector<std::string> Notes() const {
    std::vector<std::string> keys = Must(OpenStore()->ListData());
    std::erase_if(keys, [](const std::string& key) { return SubjectOfNote(key).empty(); });
    return keys;
  }

  const ScratchDirectory directory_;
  const CanonicalCsr a_ = RandomCsr(
      300, 200, [](int64_t row) { return row % 30; }, DType::kF32, 1);
};

TEST_P(Tuning, EndsWithTheFastestKernelServingEachOpThatIsUsed) {
  PutA();
  for (const Op op : {Op::kNone, Op::kTranspose}) {
    const Standing standing = UseAndWait(op);
    EXPECT_FALSE(standing.pending);
    EXPECT_THAT(standing.ranking->failures, IsEmpty());
    EXPECT_EQ(standing.kernel, standing.ranking->timings.at(0).kernel);
  }
  EXPECT_EQ(rig_->tuner.tuned_classes(), 2);
  EXPECT_EQ(rig_->tuner.tunings(), 0);
}

TEST_P(Tuning, TimesNothingAgainAfterARestart) {
  PutA();
  const Standing before = UseAndWait();
  const std::string kernel = before.kernel->name;
  Restart();
  const Standing after = UseAndWait();
  EXPECT_EQ(rig_->tuner.tuned_classes(), 0);
  EXPECT_EQ(after.kernel->name, kernel);
  EXPECT_EQ(after.variant, before.variant);
  EXPECT_EQ(after.ranking->timings.back().seconds, before.ranking->timings.back().seconds);
}

TEST_P(Tuning, CachesWhatFailedWithWhatWasTimed) {
  const Operator a = {Must(rig_->catalog.Put("a", a_, {})).matrix};
  const RankingCache cache(rig_->catalog.store(), rig_->backend->device(), rig_->planning.kernels);
  const Kernel& kernel = *std::ranges::find_if(
      rig_->planning.kernels, [](const Kernel& each) { return each.instant && each.Fits(1); });
  const Ranking ranking = {1, {{&kernel, 0, 1e-3, a_.bytes()}}, {{&kernel, "no room"}}};
  ASSERT_OK(cache.Write(a.id(), {&ranking, 1}));
  EXPECT_EQ(UseAndWait().ranking->failures.at(0).message, "no room");
  EXPECT_EQ(rig_->tuner.tuned_classes(), 0);
}

TEST_P(Tuning, SharesNoRankingsWithAnotherDeviceOrOtherKernels) {
  const Operator a = PutA();
  UseAndWait();
  const std::span<const Kernel> kernels = rig_->planning.kernels;
  const std::string device = rig_->backend->device();
  Store& store = rig_->catalog.store();
  EXPECT_THAT(RankingCache(store, device, kernels).Read(a.id()), SizeIs(1));
  EXPECT_THAT(RankingCache(store, "another", kernels).Read(a.id()), IsEmpty());
  EXPECT_THAT(RankingCache(store, device, kernels.first(kernels.size() - 1)).Read(a.id()),
              IsEmpty());
}

TEST_P(Tuning, TimesAgainAndMendsANoteThatMakesNoSense) {
  PutA();
  UseAndWait();
  const std::string key = Notes().at(0);
  const Buffer bytes = Must(OpenStore()->ReadData(key));
  const std::string text(bytes.As<char>().begin(), bytes.As<char>().end());
  const auto with = [&](const char* old, const char* other) {
    return absl::StrReplaceAll(text, {{old, other}});
  };
  for (const std::string& damaged :
       {std::string(), text.substr(0, text.size() / 2), std::string("[1]"),
        with(R"("kernel":")", R"("kernel":"unknown_)"), with(R"("seconds":)", R"("seconds":-)"),
        with(R"("width":)", R"("width":-)"), with(R"("bytes")", R"("size")")}) {
    ASSERT_OK(OpenStore()->WriteData(key, absl::Cord(damaged)));
    Restart();
    UseAndWait();
    EXPECT_EQ(rig_->tuner.tuned_classes(), 1) << damaged;
  }
  Restart();
  UseAndWait();
  EXPECT_EQ(rig_->tuner.tuned_classes(), 0);
}

TEST_P(Tuning, NeedsNoStoreThatCanBeWritten) {
  ASSERT_OK(rig_->catalog.Put("a", a_, {}));
  Restart(Failing("WriteData"));
  EXPECT_TRUE(UseAndWait().ranking.has_value());
  EXPECT_THAT(Notes(), IsEmpty());
}

TEST_P(Tuning, KeepsNoVersionAliveAndEndsWhenItIsDropped) {
  std::future<absl::Status> tuned;
  {
    const HeldLane held(rig_->scheduler);
    tuned = WhenTuned(PutA());
    ASSERT_OK(rig_->catalog.Delete("a", std::nullopt));
  }
  EXPECT_OK(tuned.get());
  EXPECT_EQ(rig_->tuner.tuned_classes(), 0);
}

TEST_P(Tuning, CachesWhatItHasRankedThoughTheVersionLeavesBeforeTheEnd) {
  RestartWithHook([this](Lane&) {
    if (rig_->tuner.tuned_classes() == 1) rig_->catalog.Delete("a", std::nullopt).IgnoreError();
  });
  std::future<absl::Status> tuned;
  {
    const HeldLane held(rig_->scheduler);
    const Operator a = PutA();
    for (const int64_t width : {4, 8}) rig_->tuner.Note(a, {width});
    tuned = WhenTuned(a);
  }
  ASSERT_OK(tuned.get());
  EXPECT_LT(rig_->tuner.tuned_classes(), 3);
  rig_.reset();
  EXPECT_THAT(Notes(), SizeIs(1));
}

TEST_P(Tuning, BlamesNoKernelAndCachesNothingWhenTheDeviceIsLost) {
  RestartWithHook([](Lane& lane) { lane.Fail(Error(reason::kDeviceLost, "a trap")); });
  const Operator a = PutA();
  WhenTuned(a).wait();
  EXPECT_THAT(a.planner().rankings(), IsEmpty());
  EXPECT_EQ(rig_->tuner.failures(), 0);
  EXPECT_THAT(Notes(), IsEmpty());
}

TEST_P(Tuning, AnswersACallerWhoHasLeftAndGoesOn) {
  {
    const HeldLane held(rig_->scheduler);
    EXPECT_THAT(WhenTuned(PutA(), std::make_shared<GoneCaller>()).get(),
                Fails(reason::kAbandoned, "left"));
  }
  EXPECT_TRUE(UseAndWait().ranking.has_value());
}

TEST_P(Tuning, AnswersItsWaitersAtOnceWhenItStops) {
  const HeldLane held(rig_->scheduler);
  std::future<absl::Status> tuned = WhenTuned(PutA());
  rig_->tuner.Stop();
  EXPECT_TRUE(absl::IsUnavailable(tuned.get()));
}

TEST_P(Tuning, WaitsForAUseOfAMatrixWhoseXWouldDwarfIt) {
  const Operator a = {Must(Put(rig_->context, {"a"}, Coo(1, kMaxExtent, {{0, 5, 1}}))).matrix};
  EXPECT_THAT(a.planner().standings(), IsEmpty());
}

TEST_P(Tuning, CoversTheWidthsOfBatchesThatTheWorkspaceAllows) {
  Context context = rig_->context;
  context.max_batch = 64;
  // x and y take a quarter of the workspace at 13 columns.
  const Array tall = Coo(10'000, 10, {{0, 0, 1}});
  const Operator a = {Must(Put(context, {"a"}, tall)).matrix};
  std::promise<absl::Status> tuned;
  TuneForBatches(context, a.matrix, std::make_shared<PatientCaller>(),
                 [&](const absl::Status& status) { tuned.set_value(status); });
  ASSERT_OK(tuned.get_future().get());
  const std::vector<Standing> standings = a.planner().standings();
  ASSERT_THAT(standings, SizeIs(4));
  EXPECT_THAT(standings, Each(Field(&Standing::pending, false)));
  EXPECT_EQ(standings.back().ranking->width, 12);
}

INSTANTIATE_TEST_SUITE_P(Backends, Tuning, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
