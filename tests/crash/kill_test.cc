// The real server, killed in the middle of writes and started again on the same store.

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <random>
#include <thread>

#include "absl/time/clock.h"
#include "tests/e2e/server.h"
#include "tests/server/store/history.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using Write = History::Write;
using enum History::Verb;

constexpr int kWriters = 4;
constexpr int64_t kRowLength = 32;
constexpr std::array kVerbNames = {"puts", "staged puts", "promotes", "deletes"};

// Every writer stages versions here, in an order that does not matter.
constexpr const char* kSharedName = "shared";

int Setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoi(text) : otherwise;
}

// Its columns tell its number. One in eight has 2 MB, and so takes several messages.
CanonicalCsr Generated(int version) {
  return RandomCsr(
      version % 8 == 0 ? 8192 : version % 50 + 1, kRowLength + version,
      [](int64_t) { return kRowLength; }, DType::kF32, version);
}

int NumberOf(const VersionInfo& version) { return static_cast<int>(version.columns - kRowLength); }

// Keeps count of the writes, and of what each may have done. Thread-safe.
class Journal {
 public:
  int NewVersion() { return ++versions_; }

  // Runs `call`, which makes `write`, and returns whether it was acknowledged.
  bool Make(const Write& write, absl::FunctionRef<absl::Status()> call) {
    const auto verb = static_cast<size_t>(write.verb);
    ++under_way_[verb];
    const absl::Status status = call();
    --under_way_[verb];
    const std::lock_guard lock(mutex_);
    EXPECT_TRUE(status.ok() || killed_) << kVerbNames[verb] << ": " << status;
    history_.Note(write, status.ok());
    acknowledged_[verb] += status.ok() ? 1 : 0;
    ++ended_;
    write_ended_.notify_all();
    return status.ok();
  }

  // Kills the server once `writes` have ended, and then `share` of the time that one took. So the
  // moment falls anywhere in a write, however fast the machine is.
  void Kill(Server& server, int writes, double share) {
    const absl::Time began = absl::Now();
    std::unique_lock lock(mutex_);
    write_ended_.wait(lock, [&] { return ended_ >= writes || testing::Test::HasFailure(); });
    const absl::Duration pause = share * (absl::Now() - began) / writes;
    write_ended_.wait_for(lock, absl::ToChronoNanoseconds(pause), [] { return false; });
    killed_ = true;
    for (size_t verb = 0; verb < kVerbNames.size(); ++verb) in_flight_[verb] += under_way_[verb];
    EXPECT_EQ(server.Stop(SIGKILL).exit_code, 128 + SIGKILL);
  }

  // Once the writers have stopped.
  absl::Status Settle(const History::Contents& found) {
    RETURN_IF_ERROR(history_.Check(found));
    history_.Settle(found);
    killed_ = false;
    ended_ = 0;
    return absl::OkStatus();
  }

  void Report() const {
    for (size_t verb = 0; verb < kVerbNames.size(); ++verb) {
      std::cout << kVerbNames[verb] << ": " << acknowledged_[verb] << " acknowledged, "
                << in_flight_[verb] << " in flight at a kill\n";
    }
  }

 private:
  std::atomic<int> versions_ = 0;
  std::array<std::atomic<int>, kVerbNames.size()> under_way_{};

  std::mutex mutex_;
  std::condition_variable write_ended_;
  History history_;
  bool killed_ = false;
  int ended_ = 0;
  std::array<int, kVerbNames.size()> acknowledged_{};
  std::array<int, kVerbNames.size()> in_flight_{};
};

// Writes to a name of its own, and to the shared one, until a write fails.
class Writer {
 public:
  Writer(Client client, Journal& journal, std::string name, uint32_t seed)
      : client_(std::move(client)), journal_(journal), name_(std::move(name)), random_(seed) {
    for (const NameInfo& info : Must(client_.List(name_))) {
      for (const VersionInfo& each : info.versions) kept_[NumberOf(each)] = each.version;
    }
  }

  void operator()() {
    while (WriteOnce()) {
    }
  }

 private:
  bool WriteOnce() {
    const uint32_t choice = random_() % 10;
    if (choice == 0) return Put({kStage, kSharedName, journal_.NewVersion()});
    if (choice == 1) return Put({kStage, name_, journal_.NewVersion()});
    if (choice <= 4 || kept_.empty()) return Put({kPut, name_, journal_.NewVersion()});
    const auto old = *std::next(kept_.begin(), static_cast<int>(random_() % kept_.size()));
    if (choice == 5) return Put({kPut, name_, old.first});
    if (choice <= 8) {
      return journal_.Make({kPromote, name_, old.first}, [&] {
        return client_.Promote(absl::StrCat(name_, "@", old.second)).status();
      });
    }
    kept_.clear();
    return journal_.Make({kDelete, name_}, [&] { return client_.Delete(name_); });
  }

  bool Put(const Write& write) {
    const CanonicalCsr matrix = Generated(write.version);
    return journal_.Make(write, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const auto stored,
                       client_.Put(write.name, matrix.array(), {.stage = write.verb == kStage}));
      if (write.name == name_) kept_[write.version] = stored.version();
      return absl::OkStatus();
    });
  }

  Client client_;
  Journal& journal_;
  std::string name_;
  std::mt19937 random_;
  std::map<int, std::string> kept_;
};

// Gets every version that the server lists, and compares it with what was put.
History::Contents ReadAll(const Client& client) {
  History::Contents contents;
  for (const NameInfo& name : Must(client.List())) {
    for (const VersionInfo& each : name.versions) {
      const std::string pin = absl::StrCat(name.name, "@", each.version);
      EXPECT_THAT(Must(Must(client.Open(pin)).Get()),
                  IsSameArray(Generated(NumberOf(each)).array()))
          << pin;
      contents[name.name].kept.insert(NumberOf(each));
      if (each.version == name.current) contents[name.name].current = NumberOf(each);
    }
  }
  return contents;
}

TEST(KilledServer, ComesBackWithEveryAcknowledgedWriteAndNothingHalfWritten) {
  constexpr size_t kMostShared = 8;
  std::mt19937 random(Setting("SPARSEWIRE_TEST_SEED", 1));
  Journal journal;
  // No name lasts for the grace period, so nothing is pruned.
  Server server(Flags{{"--backend", "cpu"}});
  for (int kill = 0, kills = Setting("SPARSEWIRE_TEST_KILLS", 8); kill < kills; ++kill) {
    std::vector<Writer> writers;
    for (int writer = 0; writer < kWriters; ++writer) {
      writers.emplace_back(server.Connect(), journal, absl::StrCat("writer", writer), random());
    }
    std::vector<std::jthread> threads(writers.begin(), writers.end());
    const int writes = std::uniform_int_distribution(1, 30)(random);
    journal.Kill(server, writes, std::uniform_real_distribution()(random));
    threads.clear();

    server.Start();
    const Client client = server.Connect();
    const History::Contents found = ReadAll(client);
    ASSERT_OK(journal.Settle(found)) << "after kill " << kill;
    ASSERT_FALSE(HasFailure()) << "after kill " << kill;
    if (found.contains(kSharedName) && found.at(kSharedName).kept.size() > kMostShared) {
      journal.Make({kDelete, kSharedName}, [&] { return client.Delete(kSharedName); });
    }
  }
  journal.Report();
}

}  // namespace
}  // namespace sparsewire
