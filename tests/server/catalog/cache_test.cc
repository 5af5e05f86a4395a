// The catalog within a budget of host memory.

#include <random>
#include <thread>
#include <vector>

#include "core/two_four.h"
#include "tests/server/catalog/catalog_fixture.h"

namespace sparsewire {
namespace {

using ::testing::IsEmpty;

class Caching : public CatalogFixture {
 protected:
  static Canonical Filled(int64_t rows, int64_t columns) {
    return Canonical(DenseOf(Rows(rows, std::vector<double>(columns, 1))));
  }

  // A third catalog on the same directory.
  Catalog Holding(int64_t bytes) {
    auto store = std::make_unique<InterceptedStore>(OpenStore());
    watched_ = store.get();
    return {std::move(store), {.clock = [this] { return now_; }, .cache_bytes = bytes}};
  }

  // Stores [[1]] as "1", and so on.
  void PutNumbers(int count) {
    for (int i = 1; i <= count; ++i) ASSERT_OK(other_.Put(absl::StrCat(i), OneByOne(i), {}));
  }

  const int64_t one_ = LoadedVersion::BytesToLoad(Canonical(OneByOne(1)).outline(), 1);
  InterceptedStore* watched_ = nullptr;
};

TEST_F(Caching, TellsVersionsThatCanNeverFitTogetherFromThoseThatMustWait) {
  PutNumbers(2);
  Catalog catalog = Holding(one_);
  const MatrixHandle first = Must(catalog.Open({"1"}));
  EXPECT_THAT(catalog.Open({"2"}), Fails(reason::kOverloaded, "versions in use"));
  EXPECT_THAT(catalog.Open({"2"}, first->counted_bytes()), Fails(reason::kTooLarge, "together"));
}

TEST_F(Caching, UnloadsTheLeastRecentlyUsedVersionAndLoadsItAgain) {
  PutNumbers(3);
  Catalog catalog = Holding(2 * one_);
  for (const char* name : {"1", "2", "1", "3"}) ASSERT_OK(catalog.Open({name}));
  EXPECT_EQ(catalog.Find({"2"}), nullptr);
  EXPECT_NE(catalog.Find({"1"}), nullptr);
  EXPECT_EQ(ValueOf(catalog.Open({"2"})), 2);
  EXPECT_EQ(catalog.Find({"3"}), nullptr);
  EXPECT_EQ(catalog.unloads(), 2);
  EXPECT_EQ(catalog.cached_bytes(), 2 * one_);
}

TEST_F(Caching, RefusesALoadUnreadWhileVersionsInUseHoldTheRoom) {
  PutNumbers(2);
  Catalog catalog = Holding(one_);
  MatrixHandle in_use = Must(catalog.Open({"1"}));
  watched_->before = Failing("ReadData");
  const absl::Status refused = catalog.Open({"2"}).status();
  EXPECT_THAT(refused, Fails(reason::kOverloaded, "versions in use"));
  EXPECT_TRUE(RetryHintOf(refused).has_value());
  EXPECT_EQ(catalog.Find({"1"}), in_use);
  watched_->before = nullptr;
  in_use.reset();
  EXPECT_EQ(ValueOf(catalog.Open({"2"})), 2);
}

TEST_F(Caching, UnloadsNothingForALoadThatWouldStillNotFit) {
  PutNumbers(2);
  ASSERT_OK(other_.Put("large", Filled(1, one_ / 8), {}));
  Catalog catalog = Holding(2 * one_);
  const MatrixHandle in_use = Must(catalog.Open({"1"}));
  ASSERT_OK(catalog.Open({"2"}));
  EXPECT_THAT(catalog.Open({"large"}), Fails(reason::kOverloaded, "cannot load large@"));
  EXPECT_EQ(catalog.unloads(), 0);
}

TEST_F(Caching, CountsAReplacedVersionUntilItsLastCallEnds) {
  MatrixHandle replaced = Put(1).matrix;
  Put(2);
  EXPECT_EQ(catalog_.cached_bytes(), 2 * one_);
  replaced.reset();
  EXPECT_EQ(catalog_.cached_bytes(), one_);
  ASSERT_OK(catalog_.Delete("web", {}));
  EXPECT_EQ(catalog_.cached_bytes(), 0);
}

TEST_F(Caching, GivesAPutTheRoomOfTheVersionThatItReplaces) {
  Catalog catalog = Holding(2 * one_);
  ASSERT_OK(catalog.Put("older", OneByOne(3), {}));
  for (const double value : {1, 2}) ASSERT_OK(catalog.Put("web", OneByOne(value), {}));
  EXPECT_EQ(ValueOf(catalog.Find(web_)), 2);
  EXPECT_EQ(catalog.unloads(), 0);
}

TEST_F(Caching, StoresAPutForWhichThereIsNoRoomNow) {
  Catalog catalog = Holding(one_);
  MatrixHandle in_use = Must(catalog.Put("web", OneByOne(1), {})).matrix;
  EXPECT_EQ(ValueOf(Must(catalog.Put("web", OneByOne(2), {})).matrix), 2);
  EXPECT_EQ(catalog.cached_bytes(), one_);
  in_use.reset();
  EXPECT_EQ(ValueOf(catalog.Open(web_)), 2);
}

TEST_F(Caching, RefusesWhatCouldNeverFitBeforeItIsWrittenOrRead) {
  Catalog catalog = Holding(one_ - 1);
  const auto too_large = Fails(reason::kTooLarge, absl::StrCat("takes ", one_, " bytes"));
  EXPECT_THAT(catalog.Put("web", OneByOne(1), {}), too_large);
  EXPECT_EQ(DataFiles(), 0);
  Put(1);
  watched_->before = Failing("ReadData");
  EXPECT_THAT(catalog.Open(web_), too_large);
}

TEST_F(Caching, KnowsFromItsOutlineWhatAnArrayOfEachFormWillTake) {
  const Dense pairs = DenseOf(Rows(64, {1, 0, 2, 0, 0, 3, 0, 4}), DType::kF16);
  const Grouping grouping = {.rows = 64, .columns = 8, .layout = GroupLayout::kDense};
  for (const Array& array : {pairs.array(), Coo(1000, 5, {{1, 2, 3}, {4, 0, 6}}),
                             Must(ToGrouped(pairs.view(), grouping, Pruning::kNone)).array}) {
    const Canonical canonical = Must(Canonical::From(array));
    const int64_t bytes = Must(catalog_.Put("web", canonical, {})).matrix->counted_bytes();
    const int64_t csr = canonical.two_four() ? Must(canonical.ToCsr()).bytes() : 0;
    EXPECT_EQ(bytes - one_, canonical.parts().bytes() + csr - OneByOne(1).bytes());
    EXPECT_OK(Holding(bytes).CheckFits(array));
    EXPECT_THAT(Holding(bytes - 1).CheckFits(array), Fails(reason::kTooLarge, "cache holds"));
  }
}

TEST_F(Caching, CountsTheMatrixThatADenseVersionIsMadeInto) {
  const Canonical dense = Filled(10, 10);
  const int64_t loaded = LoadedVersion::BytesToLoad(dense.outline(), dense.entries());
  const int64_t arranged = loaded + Must(dense.ToCsr()).bytes();
  Catalog catalog = Holding(loaded + one_);
  ASSERT_OK(catalog.Put("idle", OneByOne(1), {}));
  ASSERT_OK(Must(catalog.Put("web", dense, {})).matrix->Arrange(Arrangement::kStacked));
  EXPECT_EQ(catalog.cached_bytes(), arranged);
  EXPECT_THAT(Must(Holding(arranged - 1).Open(web_))->Arrange(Arrangement::kStacked),
              Fails(reason::kTooLarge, "as a matrix"));
}

TEST_F(Caching, UnloadsAVersionDuringAVisitAndTakesItsRoomAfter) {
  PutNumbers(2);
  Catalog catalog = Holding(one_);
  const std::weak_ptr<LoadedVersion> visited = Must(catalog.Open({"1"}));
  std::jthread loader;
  const Visit visit(visited);
  loader = std::jthread([&] {
    EXPECT_EQ(ValueOf(catalog.Open({"2"})), 2);
    EXPECT_TRUE(visited.expired());
  });
  while (catalog.unloads() == 0) std::this_thread::yield();
  EXPECT_EQ(visit.matrix()->version(), VersionOf(OneByOne(1)));
}

TEST_F(Caching, GivesEachOfManyCallersItsVersionOrARetryWithinTheBudget) {
  constexpr int kNames = 8;
  PutNumbers(kNames);
  Catalog catalog = Holding(2 * one_ + one_ / 2);
  const auto call = [&](unsigned seed) {
    std::minstd_rand random(seed);
    for (int served = 0; served < 100;) {
      const auto number = static_cast<int>(1 + random() % kNames);
      const absl::StatusOr<MatrixHandle> matrix = catalog.Open({absl::StrCat(number)});
      ASSERT_LE(catalog.cached_bytes(), 2 * one_);
      if (RetryHintOf(matrix.status())) continue;
      ASSERT_EQ(ValueOf(matrix), number);
      ++served;
    }
  };
  {
    std::vector<std::jthread> callers;
    for (unsigned seed = 1; seed <= 4; ++seed) callers.emplace_back(call, seed);
  }
  EXPECT_GT(catalog.unloads(), 0);
}

TEST_F(Caching, TriesALoadAgainThatTheHostHadNoMemoryFor) {
  Put(1);
  Catalog catalog = Holding(one_);
  watched_->before = AtNext("ReadData", [] { throw std::bad_alloc(); });
  EXPECT_THAT(catalog.Open(web_), Fails(reason::kOutOfMemory, "cannot load web@"));
  EXPECT_EQ(ValueOf(catalog.Open(web_)), 1);
}

TEST_F(Caching, CollectDeletesATemporaryOnceItIsADayOldWhoeverPutIt) {
  const std::string temporary = absl::StrCat("web.", kTemporaryMark, std::string(32, 'a'));
  ASSERT_OK(other_.Put(temporary, OneByOne(1), {}));
  Put(1);
  now_ += absl::Hours(24) - absl::Seconds(1);
  ASSERT_OK(catalog_.Collect());
  EXPECT_OK(catalog_.Describe({temporary}));
  now_ += absl::Seconds(1);
  ASSERT_OK(catalog_.Collect());
  EXPECT_THAT(Must(catalog_.List(temporary, "", 0)).records, IsEmpty());
  EXPECT_OK(catalog_.Describe(web_));
}

}  // namespace
}  // namespace sparsewire
