// Real servers that share a bucket or a directory.

#include <algorithm>
#include <deque>
#include <future>
#include <latch>
#include <set>

#include "absl/time/clock.h"
#include "tests/e2e/server.h"
#include "tests/load/rotation.h"
#include "tests/replicas/shared_store.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using load::Rotation;
using testing::HasSubstr;

constexpr int kReplicas = 3;
constexpr const char* kStaleReads = "sparsewire_stale_reads_total";

Rotation Numbered(uint64_t number) { return {DType::kF32, 256, 4, number}; }

// OK if the server multiplies by that matrix, and DataLoss if by another.
absl::Status Serves(const Client& client, const std::string& reference, uint64_t number) {
  const Rotation matrix = Numbered(number);
  const load::Probe x = {matrix.dtype, matrix.rows};
  ASSIGN_OR_RETURN(const Result y, client.Multiply({Must(client.Open(reference)), x.ToArray()}));
  return CheckProduct(y.array, x, matrix.TurnOf(Op::kNone));
}

// Runs `call(replica)` for every replica at the same moment.
template <typename Call>
auto Race(Call call) {
  std::latch start(kReplicas);
  std::vector<std::future<decltype(call(0))>> running;
  std::vector<decltype(call(0))> results;
  for (int replica = 0; replica < kReplicas; ++replica) {
    running.push_back(std::async(std::launch::async, [&, replica] {
      start.arrive_and_wait();
      return call(replica);
    }));
  }
  for (auto& each : running) results.push_back(each.get());
  return results;
}

class Replicas : public SharedStoreTest {
 protected:
  void Start(int count = kReplicas) {
    const Flags flags = {{"--store", path()}};
    const Launch launch = {.environment = environment()};
    for (int i = 0; i < count; ++i) {
      clients_.push_back(servers_.emplace_back(flags, launch).Connect());
    }
  }

  absl::StatusOr<Matrix> Put(int replica, uint64_t number, const PutOptions& options = {}) {
    return clients_[replica].Put("web", Numbered(number).ToArray(), options);
  }

  NameInfo Listed(int replica) { return Must(clients_[replica].List("web")).at(0); }

  // Replica 0 makes the write, which the others must follow: 1 is busy with the name meanwhile, and
  // 2 leaves it alone. Only a store so slow that the replica counts a stale read excuses them.
  void ExpectFollowed(uint64_t old, absl::FunctionRef<absl::Status()> write,
                      absl::FunctionRef<bool(const Client&)> follows) {
    for (const Client& client : clients_) ASSERT_OK(Serves(client, "web", old));
    ASSERT_OK(write());
    const absl::Time due = absl::Now() + absl::Seconds(1);
    EXPECT_TRUE(follows(clients_[0]));
    while (absl::Now() <= due) follows(clients_[1]);
    for (const int replica : {1, 2}) {
      const double stale_reads = servers_[replica].Metric(kStaleReads).value();
      EXPECT_TRUE(follows(clients_[replica]) || servers_[replica].Metric(kStaleReads) > stale_reads)
          << "replica " << replica;
      ASSERT_TRUE(Eventually([&] { return follows(clients_[replica]); }));
    }
  }

  std::deque<Server> servers_;
  std::vector<Client> clients_;
};

TEST_P(Replicas, MayAllStartAtOnceOnAnEmptyStore) {
  std::deque<Process> starting;
  for (int i = 0; i < kReplicas; ++i) {
    starting.emplace_back("sparsewire-server", ServerArguments(path(), {}), environment());
  }
  for (Process& server : starting) {
    EXPECT_THAT(server.ReadLine(), testing::StartsWith("ready ")) << server.Wait().err;
  }
}

TEST_P(Replicas, ServeANewNameAtOnceThoughTheyHaveJustFoundItMissing) {
  Start();
  for (const int replica : {1, 2}) {
    EXPECT_THAT(Serves(clients_[replica], "web", 1), Fails(reason::kNameNotFound, "web"));
  }
  ASSERT_OK(Put(0, 1));
  for (const Client& client : clients_) EXPECT_OK(Serves(client, "web", 1));
}

TEST_P(Replicas, ServeAPinnedVersionAtOnceWhileTheyTrustAnOlderRecord) {
  Start();
  for (int number = 0; number < 12; ++number) {
    const Matrix pinned = Must(Put(number % kReplicas, number, {.stage = number % 2 == 1}));
    for (const Client& client : clients_) EXPECT_OK(Serves(client, pinned.reference(), number));
  }
}

TEST_P(Replicas, FollowAPutAPromoteAndADeleteInEveryCallThatBeginsASecondLater) {
  Start();
  const Matrix first = Must(Put(0, 1));
  ExpectFollowed(
      1, [&] { return Put(0, 2).status(); },
      [](const Client& client) { return Serves(client, "web", 2).ok(); });
  ExpectFollowed(
      2, [&] { return clients_[0].Promote(first.reference()).status(); },
      [](const Client& client) { return Serves(client, "web", 1).ok(); });
  ExpectFollowed(
      1, [&] { return clients_[0].Delete("web"); },
      [&](const Client& client) {
        return absl::IsNotFound(Serves(client, "web", 1)) &&
               absl::IsNotFound(Serves(client, first.reference(), 1));
      });
}

TEST_P(Replicas, LoseNoneOfTheirRacingPutsAndPromotes) {
  constexpr int kRounds = 8;
  Start();
  std::map<std::string, int> acknowledged;
  std::set<int64_t> generations;
  for (int round = 0; round < kRounds; ++round) {
    const auto number = [&](int replica, int which) {
      return 2 * (round * kReplicas + replica) + which;
    };
    const auto results = Race([&](int replica) {
      const Matrix put = Must(Put(replica, number(replica, 0)));
      const Matrix staged = Must(Put(replica, number(replica, 1), {.stage = true}));
      return std::tuple(put, staged, Must(clients_[replica].Promote(staged.reference())));
    });
    for (int replica = 0; replica < kReplicas; ++replica) {
      const auto& [put, staged, promoted] = results[replica];
      acknowledged[put.reference()] = number(replica, 0);
      acknowledged[staged.reference()] = number(replica, 1);
      EXPECT_EQ(promoted.current, staged.version());
      EXPECT_TRUE(generations.insert(promoted.generation).second) << promoted.generation;
    }
  }
  for (int replica = 0; replica < kReplicas; ++replica) {
    EXPECT_EQ(Listed(replica).generation, 3 * kReplicas * kRounds);
    EXPECT_EQ(Listed(replica).versions.size(), 2 * kReplicas * kRounds);
    for (const auto& [pin, number] : acknowledged) {
      EXPECT_OK(Serves(clients_[replica], pin, number));
    }
  }
}

void ExpectOneWinner(const std::vector<absl::Status>& outcomes) {
  const auto lost = Fails(reason::kGenerationMismatch, "if_generation");
  EXPECT_THAT(outcomes, testing::UnorderedElementsAre(IsOk(), lost, lost));
}

TEST_P(Replicas, LetExactlyOneOfThemCreateAName) {
  Start();
  for (int round = 0; round < 8; ++round) {
    const std::string name = absl::StrCat("name-", round);
    const auto outcomes = Race([&](int replica) {
      return clients_[replica]
          .Put(name, Numbered(replica).ToArray(), {.if_generation = 0})
          .status();
    });
    ExpectOneWinner(outcomes);
    const auto winner = std::ranges::find(outcomes, absl::OkStatus()) - outcomes.begin();
    for (const Client& client : clients_) EXPECT_OK(Serves(client, name, winner));
  }
}

TEST_P(Replicas, LetExactlyOneOfAPutAPromoteAndADeleteOfOneGenerationWin) {
  Start();
  for (int round = 0; round < 9; ++round) {
    const Matrix older = Must(Put(0, 1));
    ASSERT_OK(Put(1, 2));
    const int64_t generation = Listed(2).generation;
    ExpectOneWinner(Race([&](int replica) {
      const int verb = (replica + round) % 3;
      if (verb == 0) return Put(replica, 3, {.if_generation = generation}).status();
      if (verb == 1) return clients_[replica].Delete("web", {generation});
      return clients_[replica].Promote(older.reference(), {generation}).status();
    }));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Replicas, kEveryMedium, NameOfMedium);

// The store refuses connections. The load scenario has one that hangs.
using StoppedStore = Replicas;

TEST_P(StoppedStore, FailsOnlyWhatNeedsItAndOnlyUntilItIsBack) {
  Start(2);
  const Matrix resident = Must(Put(0, 1));
  minio().Stop();
  ASSERT_TRUE(Eventually([&] {
    EXPECT_OK(Serves(clients_[0], "web", 1));
    return HasFailure() || servers_[0].Metric(kStaleReads) > 0;
  }));
  EXPECT_OK(CheckCopy(Must(resident.Get()), Format::kCsr, Numbered(1)));
  EXPECT_EQ(Must(resident.Describe()).name.current, resident.version());
  EXPECT_EQ(servers_[0].Fetch("/readyz").code, 200);

  const auto unreachable = Fails(reason::kStoreFailure, "connect");
  EXPECT_THAT(Put(0, 2), unreachable);
  EXPECT_THAT(clients_[0].Promote(resident.reference()), unreachable);
  EXPECT_THAT(clients_[0].Delete("web"), unreachable);
  EXPECT_THAT(Serves(clients_[1], "web", 1), unreachable);
  EXPECT_OK(Serves(clients_[0], "web", 1));

  minio().Restart();
  ASSERT_TRUE(Eventually([&] { return Serves(clients_[1], "web", 1).ok(); }));
  ASSERT_OK(Put(1, 2));
  EXPECT_TRUE(Eventually([&] { return Serves(clients_[0], "web", 2).ok(); }));
  EXPECT_OK(Put(0, 3));
}

TEST_P(StoppedStore, KeepsAServerFromStartingWhichSaysWhyInOneLine) {
  minio().Stop();
  const Outcome outcome =
      Process("sparsewire-server", ServerArguments(path(), {}), environment()).Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(minio().endpoint()), HasSubstr("connect")));
}

INSTANTIATE_TEST_SUITE_P(On, StoppedStore, testing::Values(Medium::kBucket), NameOfMedium);

}  // namespace
}  // namespace sparsewire
