#include "server/store/directory_store.h"

#include <unistd.h>

#include <fstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/io/file.h"
#include "server/store/collector.h"
#include "tests/server/store/list_names.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class DirectoryStore : public ::testing::Test {
 protected:
  void Create(const std::string& file, absl::string_view text = "") {
    std::ofstream(root_ / file) << text;
  }

  std::vector<std::string> Tree() const {
    std::vector<std::string> paths;
    for (const fs::path& path : fs::recursive_directory_iterator(root_)) {
      paths.push_back(path.lexically_relative(root_));
    }
    return paths;
  }

  const ScratchDirectory scratch_;
  const fs::path root_ = scratch_.path();
};

TEST_F(DirectoryStore, MakesItsDirectoryAndTheParents) {
  ASSERT_OK(OpenDirectoryStore(root_ / "a b/c/"));
  EXPECT_THAT(Tree(), UnorderedElementsAre("a b", "a b/c", "a b/c/sparsewire-format", "a b/c/names",
                                           "a b/c/data"));
}

TEST_F(DirectoryStore, AcceptsAFreshVolumeAndAnInterruptedStart) {
  fs::create_directory(root_ / "lost+found");
  Create(absl::StrCat(kPartialFilePrefix, "1"));
  EXPECT_OK(OpenDirectoryStore(root_));
}

TEST_F(DirectoryStore, MayBeMadeBySeveralServersAtOnce) {
  std::vector<std::jthread> servers(8);
  for (std::jthread& server : servers) {
    server = std::jthread([&] { EXPECT_OK(OpenDirectoryStore(root_ / "new")); });
  }
}

TEST_F(DirectoryStore, LeavesADirectoryOfOtherFilesUntouched) {
  Create("thesis.tex");
  EXPECT_THAT(OpenDirectoryStore(root_), Fails(reason::kNotAStore, "\"thesis.tex\""));
  EXPECT_THAT(OpenDirectoryStore(root_ / "thesis.tex"),
              Fails(reason::kStoreFailure, "Not a directory"));
  EXPECT_THAT(Tree(), ElementsAre("thesis.tex"));
}

TEST_F(DirectoryStore, LeavesALaterOrUnknownFormatUntouched) {
  Create("sparsewire-format", "2\n");
  EXPECT_THAT(OpenDirectoryStore(root_), Fails(reason::kStoreTooNew, "format is 2"));
  Create("sparsewire-format", "two");
  EXPECT_THAT(OpenDirectoryStore(root_), Fails(reason::kStoreDamaged, "\"two\""));
  EXPECT_THAT(Tree(), ElementsAre("sparsewire-format"));
}

TEST_F(DirectoryStore, RefusesAnEmptyPath) {
  EXPECT_THAT(OpenDirectoryStore(""), Fails(reason::kStoreFailure, "\"\""));
}

TEST_F(DirectoryStore, ListsOnlyRecordsAsNames) {
  const std::unique_ptr<Store> store = Must(OpenDirectoryStore(root_));
  for (const char* file : {"web.json", "web.json~", "._web.json", ".json"}) {
    Create(absl::StrCat("names/", file));
  }
  EXPECT_THAT(Must(ListNames(*store)), ElementsAre("web"));
}

TEST_F(DirectoryStore, HasItsRecordsVisitedPastDamageAndManyTombstones) {
  const std::unique_ptr<Store> store = Must(OpenDirectoryStore(root_));
  for (int i = 0; i < 1000; ++i) {
    const std::string name = absl::StrCat("gone", i);
    Create(absl::StrCat("names/", name, ".json"), EncodeRecord({name, 2}));
  }
  Create("names/damaged.json", "{");
  Create("names/web.json", R"({"format": 1000})");
  EXPECT_THAT(ForEachRecord(*store, "", "", [](const Record&) { return false; }),
              Fails(reason::kStoreTooNew, "the record of \"web\""));
}

TEST_F(DirectoryStore, HasTheLeavingsOfACrashCollected) {
  const std::unique_ptr<Store> store = Must(OpenDirectoryStore(root_));
  Create(absl::StrCat("names/", kPartialFilePrefix, "1"));
  Create(absl::StrCat("data/", kPartialFilePrefix, "2"));
  absl::Time now = absl::UnixEpoch();
  Collector collector(*store, absl::Minutes(10), [&] { return now; });
  ASSERT_OK(collector.Run([](const Record&) {}));
  EXPECT_EQ(Must(store->ListData()).size(), 2);
  now += absl::Minutes(10);
  ASSERT_OK(collector.Run([](const Record&) {}));
  EXPECT_THAT(Tree(), UnorderedElementsAre("sparsewire-format", "lock", "names", "data"));
}

TEST_F(DirectoryStore, ServesAUserWhoMayOnlyRead) {
  ASSERT_TRUE(Must(Must(OpenDirectoryStore(root_))->SwapRecord("web", std::nullopt, "one")));
  const auto permit = [&](fs::perms perms) {
    fs::permissions(root_, perms);
    for (const std::string& path : Tree()) fs::permissions(root_ / path, perms);
  };
  permit(fs::perms{0555});
  // Permissions do not bind root.
  constexpr uid_t kNobody = 65534;
  const uid_t user = geteuid();
  const absl::Cleanup restore = [&] {
    EXPECT_EQ(seteuid(user), 0);
    permit(fs::perms::owner_all);
  };
  if (user == 0 && (seteuid(kNobody) != 0 || !FileSystem::Posix().List(root_).ok())) {
    GTEST_SKIP() << "no other user can reach " << root_;
  }
  const std::unique_ptr<Store> store = Must(OpenDirectoryStore(root_));
  EXPECT_THAT(Must(ListNames(*store)), ElementsAre("web"));
  EXPECT_THAT(store->SwapRecord("new", std::nullopt, ""),
              Fails(reason::kStoreFailure, "Permission denied"));
}

TEST_F(DirectoryStore, ReportsALostDirectoryAsAFailureOfTheStore) {
  const std::unique_ptr<Store> store = Must(OpenDirectoryStore(root_));
  fs::remove(root_ / "names");
  fs::remove(root_ / "data");
  EXPECT_THAT(store->WriteData("key", absl::Cord("x")), Fails(reason::kStoreFailure, "data/"));
  EXPECT_THAT(store->SwapRecord("web", std::nullopt, ""), Fails(reason::kStoreFailure, "names"));
  EXPECT_THAT(ListNames(*store), Fails(reason::kStoreFailure, "names"));
  EXPECT_THAT(store->ReadRecord("web"), Fails(reason::kStoreFailure, "names"));
  EXPECT_THAT(store->ReadData("key"), Fails(reason::kStoreFailure, "data"));
}

}  // namespace
}  // namespace sparsewire
