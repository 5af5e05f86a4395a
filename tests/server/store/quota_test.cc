#include "server/store/quota.h"

#include <fstream>
#include <latch>
#include <thread>

#include "server/catalog/catalog.h"
#include "server/store/directory_store.h"
#include "server/store/notes.h"
#include "server/store/version_file.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kGrace = absl::Minutes(10);

// All of one size.
Canonical Matrix(double value) { return Sparse({{value}}); }

class Quotas : public ::testing::Test {
 protected:
  std::unique_ptr<Store> OpenStore() { return Must(OpenDirectoryStore(directory_.path())); }

  void Start(Quota quota) {
    auto inner = std::make_unique<InterceptedStore>(OpenStore());
    inner_ = inner.get();
    catalog_.emplace(Must(WithQuota(std::move(inner), quota)),
                     Catalog::Options{.keep_versions = 1, .clock = [this] { return now_; }});
  }

  absl::Status Put(absl::string_view name, double value) {
    return catalog_->Put(name, Matrix(value), {}).status();
  }

  void CollectAfter(absl::Duration wait) {
    now_ += wait;
    ASSERT_OK(catalog_->Collect());
  }

  // Puts under as many names at once, and returns how many succeed.
  int Race(int writers) {
    std::atomic<int> stored = 0;
    std::latch started(writers);
    std::vector<std::jthread> threads;
    for (int writer = 0; writer < writers; ++writer) {
      threads.emplace_back([&, writer] {
        started.arrive_and_wait();
        const absl::Status status = Put(absl::StrCat("name", writer), writer + 1);
        stored += status.ok() ? 1 : 0;
        EXPECT_THAT(status, ::testing::AnyOf(IsOk(), Fails(reason::kStoreFull, "")));
      });
    }
    threads.clear();
    return stored;
  }

  size_t DataFiles() { return Must(OpenStore()->ListData()).size(); }

  static int64_t VersionBytes() {
    const ScratchDirectory elsewhere;
    return Must(WriteVersion(*Must(OpenDirectoryStore(elsewhere.path())), Matrix(1), "", {}))
        .stored_bytes;
  }

  const int64_t size_ = VersionBytes();
  const ScratchDirectory directory_;
  absl::Time now_ = absl::UnixEpoch();
  Catalog other_{OpenStore(), {}};
  InterceptedStore* inner_ = nullptr;
  std::optional<Catalog> catalog_;
};

TEST_F(Quotas, RefuseANewNameButNotANewVersionUntilANameIsDeleted) {
  Start({.names = 2});
  ASSERT_OK(Put("a", 1));
  ASSERT_OK(Put("b", 1));
  const auto full = Fails(reason::kStoreFull, "\"c\" would be a new name, but the store has 2 and");
  EXPECT_THAT(Put("c", 1), full);
  EXPECT_EQ(DataFiles(), 2);
  EXPECT_OK(Put("b", 2));
  ASSERT_OK(catalog_->Delete("a", {}));
  EXPECT_OK(Put("c", 1));
  EXPECT_THAT(Put("a", 1), Fails(reason::kStoreFull, "new name"));
}

TEST_F(Quotas, RefuseAVersionBeforeItsBytesAreWritten) {
  Start({.bytes = 2 * size_});
  ASSERT_OK(Put("web", 1));
  ASSERT_OK(Put("web", 2));
  inner_->before = Failing("WriteData");
  EXPECT_THAT(Put("web", 3),
              Fails(reason::kStoreFull, absl::StrCat(size_, " more bytes, but keeps ", 2 * size_,
                                                     " of at most ", 2 * size_)));
  EXPECT_THAT(catalog_->Put("web", Sparse({std::vector<double>(size_, 1)}), {}),
              Fails(reason::kTooLarge, absl::StrCat("the whole store may keep ", 2 * size_)));
}

TEST_F(Quotas, AllowWhatAddsNothingEvenFarPastTheLimits) {
  for (const char* name : {"a", "b", "web"}) {
    for (const double value : {1, 2}) ASSERT_OK(other_.Put(name, Matrix(value), {}));
  }
  Start({.names = 1, .bytes = size_});
  EXPECT_THAT(Put("web", 3), Fails(reason::kStoreFull, absl::StrCat("keeps ", 6 * size_)));
  EXPECT_OK(Put("web", 2));
  EXPECT_OK(Put("web", 1));
  EXPECT_OK(catalog_->Promote({"web", VersionOf(Matrix(2))}, {}));
  EXPECT_OK(catalog_->store().WriteData(NoteKey(VersionOf(Matrix(2)), ""), absl::Cord("{}")));
  EXPECT_OK(catalog_->Delete("a", {}));
}

TEST_F(Quotas, MakeRoomAtOnceOnADeleteUntilAsMuchAgainWaitsToBeCollected) {
  Start({.bytes = size_});
  for (const double value : {1, 2}) {
    ASSERT_OK(Put("web", value));
    ASSERT_OK(catalog_->Delete("web", {}));
  }
  const auto waiting =
      Fails(reason::kStoreFull, absl::StrCat(2 * size_, " bytes of deleted and pruned versions"));
  EXPECT_THAT(Put("web", 3), waiting);
  Start({.bytes = size_});
  EXPECT_THAT(Put("web", 3), waiting);
  for (const absl::Duration wait : {absl::Minutes(1), kGrace, absl::Minutes(1)}) CollectAfter(wait);
  EXPECT_OK(Put("web", 3));
}

TEST_F(Quotas, CountAReplacedVersionUntilItIsPruned) {
  Start({.bytes = 2 * size_});
  ASSERT_OK(Put("web", 1));
  ASSERT_OK(Put("web", 2));
  CollectAfter(kGrace);
  EXPECT_THAT(Put("web", 3), Fails(reason::kStoreFull, "until it is pruned"));
  CollectAfter(absl::Seconds(1));
  EXPECT_OK(Put("web", 3));
}

TEST_F(Quotas, LetNoMoreRacingWritersPassThanThereAreNames) {
  Start({.names = 3});
  EXPECT_EQ(Race(8), 3);
}

TEST_F(Quotas, LetNoMoreRacingWritersPassThanThereAreBytes) {
  Start({.bytes = 3 * size_});
  EXPECT_EQ(Race(8), 3);
}

TEST_F(Quotas, HoldRoomForAVersionWhileItIsWritten) {
  Start({.bytes = size_});
  inner_->before =
      AtNext("WriteData", [&] { EXPECT_THAT(Put("b", 2), Fails(reason::kStoreFull, "keeps")); });
  EXPECT_OK(Put("a", 1));
  EXPECT_EQ(DataFiles(), 1);
}

TEST_F(Quotas, GetBackTheRoomOfAWriteThatFailed) {
  Start({.names = 1, .bytes = size_});
  for (const char* method : {"WriteData", "SwapRecord"}) {
    inner_->before = Failing(method);
    EXPECT_THAT(Put("a", 1), Fails(reason::kStoreFailure, "injected"));
  }
  inner_->before = nullptr;
  CollectAfter(absl::Minutes(1));
  EXPECT_OK(Put("b", 1));
}

TEST_F(Quotas, FollowOtherWritersAtEachCollectionAndNeverScanForAWrite) {
  Start({.names = 2});
  for (const char* name : {"a", "b"}) ASSERT_OK(other_.Put(name, Matrix(1), {}));
  CollectAfter(absl::Minutes(1));
  EXPECT_THAT(Put("c", 1), Fails(reason::kStoreFull, "has 2"));

  ASSERT_OK(other_.Delete("a", {}));
  std::filesystem::remove(directory_.path() / "names/b.json");
  CollectAfter(absl::Minutes(1));
  inner_->before = Failing("ScanRecords");
  inner_->after = Failing("MeasureData");
  EXPECT_OK(Put("c", 1));
  EXPECT_OK(Put("d", 1));
}

TEST_F(Quotas, StartOnADamagedRecordAndCountItAsAName) {
  std::ofstream(directory_.path() / "names/a.json") << "oops";
  ASSERT_OK(other_.Put("b", Matrix(1), {}));
  Start({.names = 2});
  EXPECT_THAT(Put("c", 1), Fails(reason::kStoreFull, "has 2"));
}

TEST_F(Quotas, DeclineASwapThatWouldHaveToWaitForARead) {
  Start({});
  Store& store = catalog_->store();
  inner_->before =
      AtNext("ReadRecord", [&] { EXPECT_FALSE(Must(store.SwapRecord("web", std::nullopt, ""))); });
  EXPECT_FALSE(Must(store.ReadRecord("web")).has_value());
  EXPECT_TRUE(Must(store.SwapRecord("web", std::nullopt, "")));
}

}  // namespace
}  // namespace sparsewire
