// A catalog on a disk that fails, fills up or loses power at any point.

#include <cerrno>
#include <functional>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/match.h"
#include "server/catalog/catalog.h"
#include "server/store/directory_store.h"
#include "server/store/notes.h"
#include "server/store/quota.h"
#include "tests/server/store/history.h"
#include "tests/server/store/simulated_disk.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::AnyOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using Loss = SimulatedDisk::Loss;
using Write = History::Write;
using enum History::Verb;

constexpr const char* kRoot = "/srv/store";
constexpr absl::Duration kGrace = absl::Minutes(10);

CanonicalCsr Matrix(int version) { return Sparse({{1.0 * version, 0}, {0, -1.0 * version}}); }

// A server's process on a disk. It starts whenever it is needed and is not running.
class Program {
 public:
  explicit Program(SimulatedDisk& disk) : disk_(disk) {}

  void Stop() { catalog_.reset(); }
  void MoveClock(absl::Duration time) { now_ += time; }

  absl::Status Do(const Write& write) {
    RETURN_IF_ERROR(Start());
    if (write.verb == kDelete) return catalog_->Delete(write.name, {});
    if (write.verb == kPromote) {
      return catalog_->Promote({write.name, VersionOf(Matrix(write.version))}, {}).status();
    }
    return catalog_->Put(write.name, Matrix(write.version), {.stage = write.verb == kStage})
        .status();
  }

  absl::Status WriteNote(int version) {
    RETURN_IF_ERROR(Start());
    return catalog_->store().WriteData(NoteKey(VersionOf(Matrix(version)), ""), absl::Cord("{}"));
  }

  absl::Status CollectAfterGrace() {
    RETURN_IF_ERROR(Start());
    now_ += kGrace + absl::Seconds(1);
    return catalog_->Collect();
  }

  // Fails unless every version that is listed loads whole.
  absl::StatusOr<History::Contents> ReadAll() {
    RETURN_IF_ERROR(Start());
    ASSIGN_OR_RETURN(const Catalog::Page page, catalog_->List("", "", 0));
    History::Contents contents;
    for (const Record& record : page.records) {
      for (const StoredVersion& stored : record.versions) {
        ASSIGN_OR_RETURN(const MatrixHandle matrix, catalog_->Open({record.name, stored.version}));
        const Rows rows = ToRows(*matrix->array().csr());
        const int version = static_cast<int>(rows[0][0]);
        if (rows != ToRows(Matrix(version))) return absl::DataLossError("a version is wrong");
        contents[record.name].kept.insert(version);
        if (stored.version == record.current) contents[record.name].current = version;
      }
    }
    return contents;
  }

 private:
  absl::Status Start() {
    if (catalog_) return absl::OkStatus();
    ASSIGN_OR_RETURN(std::unique_ptr<Store> store,
                     OpenDirectoryStore(kRoot, disk_, [this] { return now_; }));
    ASSIGN_OR_RETURN(store, WithQuota(std::move(store), {}));
    catalog_.emplace(std::move(store),
                     Catalog::Options{.keep_versions = 2, .clock = [this] { return now_; }});
    return absl::OkStatus();
  }

  SimulatedDisk& disk_;
  absl::Time now_ = absl::UnixEpoch();
  std::optional<Catalog> catalog_;
};

struct Note {
  int version;
};
struct Collect {};
using Step = std::variant<Write, Note, Collect>;

// It starts on an empty disk. Some writes are followed by collections alone, since a later write
// would sync what they had left unsynced.
std::vector<Step> Script() {
  const std::string temporary = "tmp-" + std::string(kTemporaryDigits, '0');
  return {Write{kPut, "web", 1},
          Write{kPut, "web", 2},
          Write{kPut, "web", 2},
          Write{kStage, "web", 3},
          Note{1},
          Write{kPromote, "web", 3},
          Write{kPromote, "web", 3},
          Write{kStage, temporary, 4},
          Write{kDelete, temporary},
          Collect(),  // Prunes version 1.
          Collect(),
          Collect(),
          Write{kPut, "web", 2},
          Write{kDelete, "web"},
          Collect(),
          Collect(),
          Write{kPut, "web", 2}};
}

// One run of the script, with a fault at one operation.
class Trial {
 public:
  // With `kills`, the process ends at the fault. Another then goes on with the script, over what
  // the first had left unsynced.
  struct Fault {
    const char* name;
    int error;
    bool kills = false;
  };

  Trial(Fault fault, int operation) : random_(operation) {
    disk_.fault = [this, fault, operation](absl::string_view begun) mutable {
      if (dead_) return EIO;
      if (!CanHave(begun, fault.error) || operation-- != 0) return SimulatedDisk::kNoFault;
      struck_ = true;
      dead_ = fault.kills;
      return fault.error;
    };
  }

  // False if the script has too few operations for the fault.
  bool Run(const ::testing::Matcher<absl::Status>& outcome) {
    for (int index = 0; const Step& step : Script()) {
      SCOPED_TRACE(absl::StrCat("step ", index++));
      const bool struck_before = struck_;
      const absl::Status status = Take(step);
      if (struck_before) {
        EXPECT_TRUE(status.ok() || absl::IsNotFound(status)) << status;
      } else if (struck_) {
        EXPECT_THAT(status, outcome);
        if (!dead_) ExpectNoPartialFile(disk_);
      } else {
        EXPECT_OK(status);
        continue;
      }
      if (std::exchange(dead_, false)) program_.Stop();
      CutPower(/*thoroughly=*/!struck_before);
    }
    disk_.fault = nullptr;
    EXPECT_OK(history_.Check(Must(program_.ReadAll())));
    return struck_;
  }

  static void ExpectNoPartialFile(const SimulatedDisk& disk) {
    EXPECT_THAT(disk.Paths(), Each(Not(HasSubstr(".partial-"))));
  }

 private:
  static bool CanHave(absl::string_view operation, int error) {
    if (error == SimulatedDisk::kShortWrite) return operation == "write";
    return error == EIO || (operation != "find" && operation != "read" && operation != "list");
  }

  absl::Status Take(const Step& step) {
    if (const auto* note = std::get_if<Note>(&step)) return program_.WriteNote(note->version);
    if (const auto* write = std::get_if<Write>(&step)) {
      absl::Status status = program_.Do(*write);
      history_.Note(*write, status.ok());
      return status;
    }
    history_.AllowPruning();
    return program_.CollectAfterGrace();
  }

  // On copies of the disk, so that the run can go on.
  void CutPower(bool thoroughly) {
    std::vector losses = {Loss::kArrivals, Loss::kAnything};
    if (thoroughly) losses.insert(losses.end(), {Loss::kEverything, Loss::kBytes, Loss::kAnything});
    for (const Loss loss : losses) {
      SimulatedDisk left = disk_.AfterPowerCut(loss, random_);
      Program restarted(left);
      const absl::StatusOr<History::Contents> found = restarted.ReadAll();
      ASSERT_OK(found.status());
      ASSERT_OK(history_.Check(*found));
      if (thoroughly && loss == Loss::kAnything) ExpectToBeTidied(restarted, left);
    }
  }

  static void ExpectToBeTidied(Program& program, const SimulatedDisk& disk) {
    ASSERT_OK(program.Do({kPut, "new", 9}));
    for (int pass = 0; pass < 3; ++pass) ASSERT_OK(program.CollectAfterGrace());
    ExpectNoPartialFile(disk);
    int64_t versions = 0;
    for (const auto& [name, state] : Must(program.ReadAll())) versions += std::ssize(state.kept);
    const auto is_version = [](const auto& path) { return absl::EndsWith(path, ".safetensors"); };
    EXPECT_EQ(std::ranges::count_if(disk.Paths(), is_version), versions);
  }

  SimulatedDisk disk_;
  Program program_{disk_};
  History history_;
  std::mt19937 random_;
  bool struck_ = false;
  bool dead_ = false;
};

class AtEveryOperation : public ::testing::TestWithParam<Trial::Fault> {};

INSTANTIATE_TEST_SUITE_P(Faults, AtEveryOperation,
                         ::testing::Values(Trial::Fault{"Crash", EIO, true},
                                           Trial::Fault{"IoError", EIO},
                                           Trial::Fault{"NoSpace", ENOSPC},
                                           Trial::Fault{"ShortWrite", SimulatedDisk::kShortWrite}),
                         [](const auto& fault) { return fault.param.name; });

TEST_P(AtEveryOperation, AFaultAndAnyLaterPowerCutLoseNothingAcknowledgedAndTearNothing) {
  const int error = GetParam().error;
  ::testing::Matcher<absl::Status> outcome = IsOk();
  if (error != SimulatedDisk::kShortWrite) {
    outcome = AnyOf(IsOk(), Fails(error == EIO ? reason::kStoreFailure : reason::kStoreFull, ""));
  }
  int operation = 0;
  while (Trial(GetParam(), operation).Run(outcome)) {
    ASSERT_FALSE(HasFailure()) << "with the fault at operation " << operation;
    ++operation;
  }
  EXPECT_GT(operation, Script().size());
  RecordProperty("operations", operation);
}

TEST(NewStore, OpensAfterTwoStartsThatDiedAnywhereAndThenAPowerCut) {
  std::mt19937 random(1);
  const auto dies_after = [](SimulatedDisk& disk, int operations) {
    disk.fault = [&](absl::string_view) { return operations-- > 0 ? 0 : EIO; };
    const bool died = !OpenDirectoryStore(kRoot, disk).ok();
    disk.fault = nullptr;
    return died;
  };
  bool first_died = true;
  for (int first = 0; first_died; ++first) {
    bool second_died = true;
    for (int second = 0; second_died; ++second) {
      SimulatedDisk disk;
      first_died = dies_after(disk, first);
      second_died = dies_after(disk, second);
      for (int cut = 0; cut < 8; ++cut) {
        SimulatedDisk left = disk.AfterPowerCut(Loss::kAnything, random);
        ASSERT_OK(OpenDirectoryStore(kRoot, left).status()) << first << " then " << second;
      }
    }
  }
}

// As while a backup holds the lock, which keeps out writers but not collectors.
class LongWaitForTheLock : public ::testing::Test {
 protected:
  LongWaitForTheLock() { EXPECT_OK(writer_.Do({kPut, "web", 1})); }

  absl::Status PutAfterWaiting(
      absl::Duration wait, const std::function<void()>& meanwhile = [] {}) {
    locks_ = 0;
    disk_.fault = [&](absl::string_view operation) {
      if (operation == "lock" && locks_++ == 0) {
        writer_.MoveClock(wait);
        meanwhile();
      }
      return SimulatedDisk::kNoFault;
    };
    absl::Status status = writer_.Do({kPut, "web", 2});
    disk_.fault = nullptr;
    return status;
  }

  History::State Web() { return Must(Program(disk_).ReadAll()).at("web"); }

  SimulatedDisk disk_;
  Program writer_{disk_};
  int locks_ = 0;
};

TEST_F(LongWaitForTheLock, FailsAPutWhoseDataWasCollectedMeanwhile) {
  const auto collect = [&] {
    Program other(disk_);
    for (int pass = 0; pass < 2; ++pass) EXPECT_OK(other.CollectAfterGrace());
  };
  EXPECT_THAT(PutAfterWaiting(2 * kGrace, collect), Fails(reason::kStoreFailure, "took 20m"));
  EXPECT_EQ(Web(), (History::State{1, {1}}));
}

TEST_F(LongWaitForTheLock, OnlyDelaysAPutWithinTheGracePeriod) {
  EXPECT_OK(PutAfterWaiting(kGrace / 2));
  EXPECT_EQ(Web(), (History::State{2, {1, 2}}));
}

TEST_F(LongWaitForTheLock, IsOneOfOverTenSecondsWhicheverWayTheClockMoved) {
  for (const auto& [seconds, swaps] : {std::pair(10, 1), {11, 2}, {-11, 2}}) {
    EXPECT_OK(PutAfterWaiting(absl::Seconds(seconds)));
    EXPECT_EQ(locks_, swaps) << seconds;
  }
}

class FullDisk : public ::testing::Test {
 protected:
  FullDisk() {
    for (const char* name : {"a", "b", "web"}) EXPECT_OK(program_.Do({kPut, name, 1}));
  }

  History::State Web() { return Must(Program(disk_).ReadAll()).at("web"); }

  SimulatedDisk disk_;
  Program program_{disk_};
};

TEST_F(FullDisk, FailsAPutKeepsTheOldVersionAndLeavesNoFileWhereverTheRoomEnds) {
  const std::vector<std::string> paths = disk_.Paths();
  disk_.capacity = disk_.used();
  for (absl::Status status; !(status = program_.Do({kPut, "web", 2})).ok(); disk_.capacity += 7) {
    ASSERT_THAT(status, Fails(reason::kStoreFull, "No space left"));
    ASSERT_EQ(disk_.Paths(), paths);
    ASSERT_EQ(Web(), (History::State{1, {1}}));
  }
  EXPECT_EQ(Web(), (History::State{2, {1, 2}}));
}

TEST_F(FullDisk, IsAlsoWhatAnExhaustedQuotaOfTheFileSystemMeans) {
  disk_.fault = [](absl::string_view operation) { return operation == "close" ? EDQUOT : 0; };
  EXPECT_THAT(program_.Do({kPut, "web", 2}), Fails(reason::kStoreFull, "quota exceeded"));
}

TEST_F(FullDisk, StillStartsAndDeletesEvenIfAnotherProgramTakesWhatIsFreed) {
  for (const char* name : {"a", "b"}) {
    disk_.capacity = disk_.used();
    program_.Stop();
    EXPECT_OK(program_.Do({kDelete, name}));
  }
  disk_.capacity = disk_.used();
  EXPECT_THAT(program_.Do({kPut, "web", 2}), Fails(reason::kStoreFull, "No space left"));
  for (int pass = 0; pass < 2; ++pass) ASSERT_OK(program_.CollectAfterGrace());
  EXPECT_OK(program_.Do({kPut, "web", 2}));
}

}  // namespace
}  // namespace sparsewire
