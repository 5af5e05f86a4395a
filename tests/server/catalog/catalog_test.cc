#include "server/catalog/catalog.h"

#include "absl/strings/ascii.h"
#include "tests/server/catalog/catalog_fixture.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

using CatalogTest = CatalogFixture;

std::vector<std::string> NamesIn(const Catalog::Page& page) {
  std::vector<std::string> names;
  for (const Record& record : page.records) names.push_back(record.name);
  return names;
}

TEST_F(CatalogTest, FindsItsOwnWritesAtOnceWithoutTheStore) {
  Put(1);
  const Catalog::PutResult put = Put(2);
  store_->before = [](absl::string_view method) {
    ADD_FAILURE() << method;
    return absl::OkStatus();
  };
  EXPECT_EQ(catalog_.Find(web_), put.matrix);
  EXPECT_EQ(catalog_.Find({"web", put.version.version.substr(0, 12)}), put.matrix);
  EXPECT_EQ(catalog_.Find(Pin(1)), nullptr);
  EXPECT_EQ(catalog_.Find({"unknown"}), nullptr);
}

TEST_F(CatalogTest, ServesEverythingAfterReopening) {
  Put(1);
  Put(2);
  Put(3, {.stage = true});
  Catalog reopened = Start(OpenStore());
  EXPECT_EQ(ValueOf(reopened.Open(web_)), 2);
  EXPECT_EQ(ValueOf(reopened.Open(Pin(1))), 1);
  EXPECT_EQ(ValueOf(reopened.Open({"web", absl::AsciiStrToUpper(Pin(3).version)})), 3);
  EXPECT_EQ(Must(reopened.Describe(web_)).record, Must(catalog_.Describe(web_)).record);
}

TEST_F(CatalogTest, RepeatsAPutWithNoNewDataGenerationOrCopy) {
  const Catalog::PutResult first = Put(1);
  now_ += absl::Hours(1);
  const Catalog::PutResult again = Put(1);
  EXPECT_EQ(again.generation, first.generation);
  EXPECT_EQ(again.version, first.version);
  EXPECT_EQ(again.matrix, first.matrix);
  EXPECT_EQ(DataFiles(), 1);
}

TEST_F(CatalogTest, ServesAStagedVersionOnlyByItsPinUntilItIsPromoted) {
  const MatrixHandle staged = Put(1, {.stage = true}).matrix;
  EXPECT_THAT(catalog_.Open(web_), Fails(reason::kVersionNotFound, "promote one"));
  EXPECT_EQ(catalog_.Find(Pin(1)), staged);
  EXPECT_EQ(Must(catalog_.Promote(Pin(1), 1)).generation, 2);
  EXPECT_EQ(catalog_.Find(web_), staged);
}

TEST_F(CatalogTest, PromotesOnlyAVersionThatItKeeps) {
  EXPECT_THAT(catalog_.Promote(Pin(1), {}), Fails(reason::kNameNotFound, "\"web\""));
  Put(1);
  EXPECT_THAT(catalog_.Promote(Pin(2), {}), Fails(reason::kVersionNotFound, Pin(2).version));
  EXPECT_THAT(catalog_.Promote(web_, {}), Fails(reason::kInvalidName, "name@version"));
}

TEST_F(CatalogTest, DescribesThePinOrTheCurrentOrTheNewestStagedVersionAndLoadsNone) {
  Put(1, {.stage = true});
  const Catalog::PutResult newest = Put(2, {.stage = true});
  EXPECT_EQ(Must(catalog_.Describe(web_)).version, newest.version);
  EXPECT_EQ(Must(catalog_.Describe(web_)).loaded, newest.matrix);
  ASSERT_OK(catalog_.Promote(Pin(1), {}));
  EXPECT_EQ(Must(other_.Describe(web_)).version.version, Pin(1).version);
  EXPECT_EQ(Must(other_.Describe(Pin(2))).version, newest.version);
  EXPECT_EQ(Must(other_.Describe(web_)).loaded, nullptr);
}

TEST_F(CatalogTest, WritesNothingAtTheWrongGeneration) {
  Put(1, {.if_generation = 0});
  const auto mismatch = Fails(reason::kGenerationMismatch, "has generation 1");
  EXPECT_THAT(catalog_.Put("web", OneByOne(2), {.if_generation = 0}), mismatch);
  EXPECT_THAT(catalog_.Promote(Pin(1), 2), mismatch);
  EXPECT_THAT(catalog_.Delete("web", 2), mismatch);
  EXPECT_EQ(DataFiles(), 1);
  EXPECT_EQ(ValueOf(other_.Open(web_)), 1);
}

TEST_F(CatalogTest, DeletesEveryVersionAndNeverReusesAGeneration) {
  Put(1);
  Put(2);
  ASSERT_OK(catalog_.Delete("web", 2));
  const auto gone = Fails(reason::kNameNotFound, "\"web\"");
  EXPECT_THAT(catalog_.Open(web_), gone);
  EXPECT_THAT(catalog_.Open(Pin(2)), gone);
  EXPECT_THAT(catalog_.Describe(web_), gone);
  EXPECT_THAT(catalog_.Delete("web", {}), gone);
  EXPECT_EQ(Put(1, {.if_generation = 0}).generation, 4);
}

TEST_F(CatalogTest, ChecksEveryNameBeforeItReachesTheStore) {
  store_->before = Failing("ReadRecord");
  const auto invalid = Fails(reason::kInvalidName, "");
  for (const std::string& name :
       {std::string(), std::string("a/b"), std::string(".a"), Pin(1).ToString() + "0",
        std::string("web@0123456789ab"), std::string(20'000, 'a')}) {
    EXPECT_THAT(catalog_.Put(name, OneByOne(1), {}), invalid);
    EXPECT_THAT(catalog_.Open({name}), invalid);
    EXPECT_THAT(catalog_.Describe({name}), invalid);
    EXPECT_THAT(catalog_.Promote({name, Pin(1).version}, {}), invalid);
    EXPECT_THAT(catalog_.Delete(name, {}), invalid);
  }
  EXPECT_THAT(catalog_.Open({"web", "abc"}), invalid);
}

TEST_F(CatalogTest, ListsFullPagesAndEndsWithoutAnEmptyOne) {
  for (const char* name : {"a1", "a2", "a3", "a4", "a5", "a6", "b"}) {
    ASSERT_OK(catalog_.Put(name, OneByOne(1), {}));
  }
  ASSERT_OK(catalog_.Delete("a2", {}));
  ASSERT_OK(catalog_.Delete("a6", {}));
  const Catalog::Page first = Must(catalog_.List("a", "", 2));
  const Catalog::Page second = Must(catalog_.List("a", first.next_token, 2));
  EXPECT_THAT(NamesIn(first), ElementsAre("a1", "a3"));
  EXPECT_THAT(NamesIn(second), ElementsAre("a4", "a5"));
  EXPECT_EQ(second.next_token, "");
  EXPECT_EQ(Must(catalog_.List("", "", 0)).records.size(), 5);
  EXPECT_THAT(catalog_.List("", "", -1), Fails(reason::kInvalidField, "page_size is -1"));
  EXPECT_THAT(catalog_.List("", "?", 1), Fails(reason::kInvalidField, "page_token"));
}

TEST_F(CatalogTest, LetsGoOfAReplacedVersionOnceNoCallHoldsIt) {
  MatrixHandle in_flight = Put(1).matrix;
  const std::weak_ptr<LoadedVersion> first = in_flight;
  const std::weak_ptr<LoadedVersion> second = Put(2).matrix;
  EXPECT_EQ(ValueOf(in_flight), 1);
  in_flight.reset();
  EXPECT_TRUE(first.expired());

  const std::weak_ptr<LoadedVersion> reloaded = Must(catalog_.Open(Pin(1)));
  EXPECT_FALSE(reloaded.expired() || second.expired());
  ASSERT_OK(catalog_.Delete("web", {}));
  EXPECT_TRUE(reloaded.expired() && second.expired());
}

TEST_F(CatalogTest, FreesAVersionOutsideItsLocks) {
  double seen = 0;
  {
    // Describe needs every lock that the Put below takes.
    const std::shared_ptr<void> on_free(
        nullptr, [&](void*) { seen = ValueOf(Must(catalog_.Describe(web_)).loaded); });
    Array array = OneByOne(1).array();
    array.values = Elements(array.dtype(), array.values.buffer().Holding(on_free));
    ASSERT_OK(catalog_.Put("web", Must(CanonicalCsr::From(array)), {}));
  }
  Put(2);
  EXPECT_EQ(seen, 2);
}

TEST_F(CatalogTest, PrunesToTenVersionsAfterTheGracePeriodAndThenCollectsTheirData) {
  for (int value = 1; value <= 12; ++value) Put(value);
  const std::weak_ptr<LoadedVersion> oldest = Must(catalog_.Open(Pin(1)));
  now_ += kGrace + absl::Seconds(1);
  ASSERT_OK(other_.Collect());
  EXPECT_THAT(catalog_.Open(Pin(2)), Fails(reason::kVersionNotFound, "keeps no version"));
  EXPECT_TRUE(oldest.expired());
  EXPECT_EQ(ValueOf(catalog_.Open(Pin(3))), 3);

  EXPECT_EQ(Put(13, {.if_generation = 12}).generation, 13);
  EXPECT_EQ(Must(catalog_.Describe(web_)).record.versions.size(), 10);
  ASSERT_OK(catalog_.Collect());
  EXPECT_EQ(DataFiles(), 13);
  now_ += kGrace;
  ASSERT_OK(catalog_.Collect());
  EXPECT_EQ(DataFiles(), 10);
}

TEST_F(CatalogTest, KeepsWhatItHasJustStagedEvenWithNoRoomAndNoGrace) {
  Catalog tight(OpenStore(), {.keep_versions = 1, .grace = absl::ZeroDuration()});
  ASSERT_OK(tight.Put("web", OneByOne(1), {}));
  ASSERT_OK(tight.Put("web", OneByOne(2), {.stage = true}));
  EXPECT_OK(tight.Promote(Pin(2), {}));
}

TEST_F(CatalogTest, FollowsANameThatAnotherServerMovedWithinASecond) {
  Put(1);
  ASSERT_OK(other_.Put("web", OneByOne(2), {}));
  now_ += absl::Milliseconds(999);
  EXPECT_EQ(ValueOf(catalog_.Open(web_)), 1);
  now_ += absl::Milliseconds(1);
  EXPECT_EQ(catalog_.Find(web_), nullptr);
  EXPECT_EQ(ValueOf(catalog_.Open(web_)), 2);
}

TEST_F(CatalogTest, RenewsItsTrustWithoutLoadingAgain) {
  const MatrixHandle matrix = Put(1).matrix;
  for (const absl::Duration step : {absl::Hours(1), -absl::Hours(2)}) {
    now_ += step;
    EXPECT_EQ(catalog_.Find(web_), nullptr);
    EXPECT_EQ(Must(catalog_.Open(web_)), matrix);
    EXPECT_EQ(catalog_.Find(web_), matrix);
  }
}

TEST_F(CatalogTest, ServesAnotherServersNewNameOrPinAtOnce) {
  EXPECT_THAT(other_.Open(web_), Fails(reason::kNameNotFound, ""));
  Put(1);
  EXPECT_EQ(ValueOf(other_.Open(web_)), 1);
  Put(2);
  EXPECT_EQ(ValueOf(other_.Open(Pin(2))), 2);
}

TEST_F(CatalogTest, LetsGoOfAnIdleNameThatAnotherServerDeleted) {
  const std::weak_ptr<LoadedVersion> matrix = Put(1).matrix;
  ASSERT_OK(other_.Delete("web", {}));
  ASSERT_OK(catalog_.Collect());
  EXPECT_TRUE(matrix.expired());
}

TEST(NameCache, HoldsNothingForANameWithNoVersionInMemory) {
  CacheBudget budget(kSaturated);
  NameCache cache(budget, absl::Now, nullptr);
  NameCache::Turn(cache, "unknown").Remember({"unknown"}, absl::UnixEpoch());
  {
    NameCache::Turn turn(cache, "web");
    turn.Remember({"web", 1, "v", {{.version = "v"}}}, absl::UnixEpoch());
    turn.Slot("v");
  }
  EXPECT_THAT(cache.Names(), ElementsAre("web"));
  NameCache::Turn(cache, "web").Remember({"web", 2}, absl::UnixEpoch());
  EXPECT_THAT(cache.Names(), IsEmpty());
}

}  // namespace
}  // namespace sparsewire
