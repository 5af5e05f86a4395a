// The catalog under races, damage and a failing store.

#include <atomic>
#include <fstream>
#include <latch>
#include <thread>

#include "tests/server/catalog/catalog_fixture.h"

namespace sparsewire {
namespace {

using ::testing::AnyOf;
using ::testing::Each;

class CatalogFaults : public CatalogFixture {
 protected:
  void Overwrite(const std::string& file) { std::ofstream(directory_.path() / file) << "oops"; }

  // Fails one call of a Put, counting from 0. Returns false if the Put makes no such call.
  bool FailAPutAndRepeatIt(InterceptedStore::Hook& hook, int call) {
    const std::string name = absl::StrCat("name", Must(other_.List("", "", 0)).records.size());
    EXPECT_OK(catalog_.Put(name, OneByOne(1), {}));
    hook = [&](absl::string_view method) { return Failing(call-- == 0 ? method : "")(method); };
    const absl::Status status = catalog_.Put(name, OneByOne(2), {}).status();
    hook = nullptr;
    if (call >= 0) return false;

    EXPECT_THAT(status, Fails(reason::kStoreFailure, "injected"));
    EXPECT_THAT(ValueOf(Start(OpenStore()).Open({name})), AnyOf(1, 2));
    EXPECT_EQ(Must(catalog_.Put(name, OneByOne(2), {})).generation, 2);
    EXPECT_EQ(ValueOf(Start(OpenStore()).Open({name})), 2);
    return true;
  }
};

TEST_F(CatalogFaults, APutThatFailsAtAnyStepIsWholeOrAbsentAndSafeToRepeat) {
  for (InterceptedStore::Hook* hook : {&store_->before, &store_->after}) {
    int call = 0;
    while (FailAPutAndRepeatIt(*hook, call)) ++call;
    EXPECT_GE(call, 3);
  }
  ASSERT_OK(catalog_.Collect());
  now_ += kGrace;
  ASSERT_OK(catalog_.Collect());
  EXPECT_EQ(DataFiles(), 2 * Must(catalog_.List("", "", 0)).records.size());
}

TEST_F(CatalogFaults, AFailedSwapLeavesTheOldVersionServing) {
  Put(1);
  const MatrixHandle current = Put(2).matrix;
  store_->before = Failing("SwapRecord");
  const auto injected = Fails(reason::kStoreFailure, "injected");
  EXPECT_THAT(catalog_.Put("web", OneByOne(3), {}), injected);
  EXPECT_THAT(catalog_.Promote(Pin(1), {}), injected);
  EXPECT_THAT(catalog_.Delete("web", {}), injected);
  EXPECT_EQ(catalog_.Find(web_), current);
}

TEST_F(CatalogFaults, AFailedLoadIsTriedAgain) {
  ASSERT_OK(other_.Put("web", OneByOne(1), {}));
  store_->before = Failing("ReadData");
  EXPECT_THAT(catalog_.Open(web_), Fails(reason::kStoreFailure, "cannot load web@"));
  store_->before = nullptr;
  EXPECT_EQ(ValueOf(catalog_.Open(web_)), 1);
}

TEST_F(CatalogFaults, ADamagedVersionFailsAloneAndIsMendedByPuttingItAgain) {
  Overwrite("data/" + Put(1).version.key);
  Put(2);
  EXPECT_THAT(catalog_.Open(Pin(1)), Fails(reason::kStoreDamaged, Pin(1).version));
  EXPECT_EQ(ValueOf(other_.Open(web_)), 2);
  EXPECT_EQ(Put(1, {.stage = true}).generation, 2);
  now_ += absl::Seconds(1);
  EXPECT_EQ(ValueOf(other_.Open(Pin(1))), 1);
}

TEST_F(CatalogFaults, APutMendsAFileThatIsGoneOrCutShortThoughNoLoadHasMissedIt) {
  std::filesystem::remove(directory_.path() / "data" / Put(1).version.key);
  std::filesystem::resize_file(directory_.path() / "data" / Put(2).version.key, 9);
  for (const int value : {1, 2}) {
    EXPECT_EQ(Must(other_.Put("web", OneByOne(value), {.if_generation = value + 1})).generation,
              value + 2);
    EXPECT_EQ(ValueOf(Start(OpenStore()).Open(web_)), value);
  }
}

TEST_F(CatalogFaults, APutLooksForItsFileWithoutHoldingUpTheName) {
  Put(1);
  int looks = 0;
  store_->before = At("SizeOfData", [&] {
    ++looks;
    EXPECT_OK(catalog_.Describe(web_));
  });
  Put(1);
  EXPECT_EQ(looks, 1);
  EXPECT_EQ(DataFiles(), 1);
  store_->before = Failing("SizeOfData");
  EXPECT_THAT(catalog_.Put("web", OneByOne(1), {}), Fails(reason::kStoreFailure, "injected"));
}

TEST_F(CatalogFaults, ADamagedRecordIsNeitherServedNorOverwritten) {
  Put(1);
  ASSERT_OK(catalog_.Put("sound", OneByOne(2), {}));
  Overwrite("names/web.json");
  const auto damaged = Fails(reason::kStoreDamaged, "the record of \"web\"");
  EXPECT_THAT(other_.Put("web", OneByOne(3), {}), damaged);
  EXPECT_THAT(other_.Open(web_), damaged);
  EXPECT_EQ(Must(other_.List("", "", 0)).records.size(), 1);
  EXPECT_EQ(ValueOf(other_.Open({"sound"})), 2);
}

TEST_F(CatalogFaults, APutThatLosesTheSwapTriesAgainAndLosesNoVersion) {
  store_->before = AtNext("SwapRecord", [&] { ASSERT_OK(other_.Put("web", OneByOne(1), {})); });
  EXPECT_EQ(Put(2).generation, 2);
  EXPECT_EQ(ValueOf(catalog_.Open(Pin(1))), 1);
  EXPECT_EQ(DataFiles(), 2);
}

TEST_F(CatalogFaults, TheGenerationIsCheckedAgainAfterTheDataIsWritten) {
  store_->before = AtNext("SwapRecord", [&] { ASSERT_OK(other_.Put("web", OneByOne(1), {})); });
  EXPECT_THAT(catalog_.Put("web", OneByOne(2), {.if_generation = 0}),
              Fails(reason::kGenerationMismatch, "has generation 1"));
  EXPECT_EQ(ValueOf(catalog_.Open(web_)), 1);
}

TEST_F(CatalogFaults, APutWritesItsDataAfterAllIfTheCopyItMeantToShareIsDeleted) {
  const std::string old_key = Put(1).version.key;
  store_->before = AtNext("SwapRecord", [&] { ASSERT_OK(other_.Delete("web", {})); });
  EXPECT_NE(Put(1).version.key, old_key);
  EXPECT_EQ(ValueOf(other_.Open(web_)), 1);
}

TEST_F(CatalogFaults, APutThatStallsUntilItsDataIsCollectedFails) {
  Put(1);
  store_->after = AtNext("WriteData", [&] {
    ASSERT_OK(other_.Collect());
    now_ += kGrace;
    ASSERT_OK(other_.Collect());
  });
  EXPECT_THAT(catalog_.Put("web", OneByOne(2), {}), Fails(reason::kStoreFailure, "took 10m"));
  EXPECT_EQ(ValueOf(other_.Open(web_)), 1);
}

TEST_F(CatalogFaults, RacingWritersOnTwoServersLoseNothing) {
  constexpr int kWriters = 4;
  constexpr int kPutsEach = 8;
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      Catalog& catalog = writer % 2 == 0 ? catalog_ : other_;
      for (int value = writer + 1; value <= kWriters * kPutsEach; value += kWriters) {
        EXPECT_OK(catalog.Put("web", OneByOne(value), {}));
        EXPECT_EQ(ValueOf(catalog.Open(Pin(value))), value);
        EXPECT_OK(catalog.Collect());
      }
    });
  }
  writers.clear();
  const Record record = Must(catalog_.Describe(web_)).record;
  EXPECT_EQ(record.generation, kWriters * kPutsEach);
  EXPECT_EQ(record.versions.size(), kWriters * kPutsEach);
}

TEST_F(CatalogFaults, ConcurrentOpenersShareOneLoad) {
  constexpr int kOpeners = 8;
  ASSERT_OK(other_.Put("web", OneByOne(1), {}));
  std::latch started(kOpeners);
  std::atomic<int> loads = 0;
  store_->before = At("ReadData", [&] {
    ++loads;
    started.wait();
  });
  std::vector<MatrixHandle> matrices(kOpeners);
  std::vector<std::jthread> openers;
  for (MatrixHandle& matrix : matrices) {
    openers.emplace_back([&] {
      started.count_down();
      matrix = Must(catalog_.Open(web_));
    });
  }
  openers.clear();
  EXPECT_EQ(loads, 1);
  EXPECT_THAT(matrices, Each(catalog_.Find(web_)));
}

TEST_F(CatalogFaults, FindAnswersInTheMiddleOfEveryCallToTheStore) {
  const MatrixHandle current = Put(1).matrix;
  store_->before = [&](absl::string_view method) {
    std::jthread([&] { EXPECT_EQ(catalog_.Find(web_), current) << method; }).join();
    return absl::OkStatus();
  };
  ASSERT_OK(other_.Put("web", OneByOne(2), {.stage = true}));
  EXPECT_OK(catalog_.Open(Pin(2)));
  EXPECT_OK(catalog_.Collect());
  Put(3);
}

TEST_F(CatalogFaults, ASlowReadDoesNotUndoALaterWrite) {
  Put(1);
  now_ += absl::Seconds(1);
  std::latch has_read(1);
  std::latch writing(1);
  store_->after = AtNext("ReadRecord", [&] {
    has_read.count_down();
    writing.wait();
  });
  std::jthread reader([&] { EXPECT_THAT(ValueOf(catalog_.Open(web_)), AnyOf(1, 2)); });
  has_read.wait();
  writing.count_down();
  const MatrixHandle written = Put(2).matrix;
  reader.join();
  EXPECT_EQ(catalog_.Find(web_), written);
}

TEST_F(CatalogFaults, ASlowReadIsTrustedFromWhenItBegan) {
  Put(1);
  store_->after = At("ReadRecord", [&] { now_ += absl::Seconds(1); });
  ASSERT_OK(catalog_.Describe(web_));
  EXPECT_EQ(catalog_.Find(web_), nullptr);
}

TEST_F(CatalogFaults, AVersionReplacedWhileItLoadsServesThatCallAndIsNotKept) {
  ASSERT_OK(other_.Put("web", OneByOne(1), {}));
  store_->after = AtNext("ReadData", [&] { Put(2); });
  const MatrixHandle matrix = Must(catalog_.Open(web_));
  EXPECT_EQ(matrix.use_count(), 1);
  EXPECT_EQ(ValueOf(matrix), 1);
  EXPECT_EQ(ValueOf(catalog_.Open(web_)), 2);
}

}  // namespace
}  // namespace sparsewire
