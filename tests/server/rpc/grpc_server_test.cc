#include "server/rpc/grpc_server.h"

#include "core/loopback.h"
#include "core/sizes.h"
#include "kernels/backends.h"
#include "server/rpc/patience.h"
#include "tests/server/scheduler/held_lane.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

class AtTheDoor : public ::testing::Test {
 protected:
  absl::Status Knock(const Arrival& arrival, const Grant& grant = {}) {
    return door_.Admit(arrival, grant, "Put", {Role::kWrite, /*computes=*/true}).status();
  }

  const std::unique_ptr<Gatekeeper> gatekeeper_ = Must(Gatekeeper::Open({}));
  Admission admission_{{.calls = 8}};
  const std::unique_ptr<Backend> backend_ = OpenCpuBackend();
  Scheduler scheduler_{NewLanes(*backend_, 1), {}};
  Door door_{*gatekeeper_, admission_, scheduler_, kMiB};
};

TEST_F(AtTheDoor, AServerDoesNotStartWithoutARouteForEachRpcAndNamesTheFirstMissing) {
  Metrics metrics({});
  const auto server = GrpcServer::Start({"127.0.0.1:0"}, {{"Put", {}}}, door_, metrics);
  EXPECT_EQ(server.status().message(),
            "service.proto declares the RPC Get, but server/rpc/routes.cc has no route for it");
}

TEST_F(AtTheDoor, ACallIsRefusedForItsRoleItsAnnouncedSizeOrTheServerStopping) {
  EXPECT_OK(Knock({.announced_bytes = kMiB}));
  EXPECT_THAT(Knock({.announced_bytes = kMiB + 1}),
              Fails(reason::kTooLarge, "max_message_bytes is 1048576"));
  EXPECT_THAT(Knock({}, {"search", Role::kRead}),
              Fails(reason::kRoleTooLow, "Put needs the role write, but \"search\" has read"));
  door_.Close();
  EXPECT_THAT(Knock({}), Fails(reason::kNotServing, "stopping"));
  EXPECT_EQ(admission_.calls(), 0);
}

TEST_F(AtTheDoor, ACallIsRefusedIfItsOwnPrincipalsQueueWouldOutlastItsDeadline) {
  std::optional<HeldLane> held(scheduler_);
  for (int i = 0; i < 100'000; ++i) {
    scheduler_.Submit(std::make_unique<FakeJob>(Ticket{.serial = true, .principal = "greedy"}));
  }
  // The first job waited for all that, and the lane is held again as soon as it has left.
  std::jthread releaser([&] {
    while (scheduler_.queued_jobs() == 100'000) std::this_thread::yield();
    held.reset();
  });
  const HeldLane again(scheduler_);
  const Arrival hurried = {.deadline = absl::Now() + absl::Seconds(20)};
  EXPECT_THAT(Knock(hurried, {"greedy"}), Fails(reason::kOverloaded, "queued calls will take"));
  EXPECT_OK(Knock({}, {"greedy"}));
  EXPECT_OK(Knock(hurried, {"light"}));
}

TEST_F(AtTheDoor, AConnectionStandsForThePrincipalOnlyWhereThereIsNone) {
  EXPECT_EQ(Must(door_.Admit({.peer = "ipv4:1"}, {}, "", {Role::kRead}))->principal(), "ipv4:1");
  EXPECT_EQ(Must(door_.Admit({.peer = "ipv4:1"}, {"search"}, "", {Role::kRead}))->principal(),
            "search");
}

TEST(Patience, OutlastsASlowSteadyPeerButNotOneThatTrickles) {
  const auto messages_until_exhausted = [](int64_t bytes_a_second) {
    Patience patience(absl::Seconds(10));
    int count = 0;
    for (absl::Time now = absl::UnixEpoch(); count < 1000; ++count) {
      patience.Begin(now, 0);
      now += absl::Seconds(1);
      if (patience.IsExhausted(now)) break;
      patience.End(now, bytes_a_second);
    }
    return count;
  };
  EXPECT_EQ(messages_until_exhausted(0), 9);
  EXPECT_EQ(messages_until_exhausted(32 * kKiB), 18);
  EXPECT_EQ(messages_until_exhausted(64 * kKiB), 1000);
}

TEST(Patience, AllowsALargeMessageItsTimeAndNeverRunsOutBetweenMessages) {
  Patience patience(absl::Seconds(10));
  const absl::Time start = absl::UnixEpoch();
  patience.Begin(start, kMiB);
  EXPECT_FALSE(patience.IsExhausted(start + absl::Seconds(25)));
  EXPECT_TRUE(patience.IsExhausted(start + absl::Seconds(26)));
  patience.End(start + absl::Seconds(1), kMiB);
  EXPECT_FALSE(patience.IsExhausted(start + absl::Hours(1)));
  patience.Begin(start, kGiB);
  EXPECT_TRUE(patience.IsExhausted(start + absl::Seconds(30)));
}

TEST(Loopback, IsOnlyWhatCannotLeaveTheMachine) {
  for (const char* near : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "localhost:1", "unix:/a"}) {
    EXPECT_TRUE(IsLoopback(near)) << near;
  }
  for (const char* far : {"0.0.0.0:1", "[::]:1", "127.example:1", "localhost.example:1", ":1",
                          "127.0.0.1:1,0.0.0.0:2", "dns:///127.0.0.1:1", "localhost:a.example"}) {
    EXPECT_FALSE(IsLoopback(far)) << far;
  }
}

}  // namespace
}  // namespace sparsewire
