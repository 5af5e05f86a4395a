// The server while its lanes are busy, hung or lost: queues, faults and the drain.

#include <atomic>
#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <thread>

#include "tests/serving/observations.h"
#include "tests/serving/order_giver.h"
#include "tests/serving/peer.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// How many lanes the products of one matrix may have at once.
constexpr int kLanesOfAMatrix = 2;

class BusyLanes : public testing::Test {
 protected:
  void Start(Flags flags = {}) {
    flags["--max-batch"] = "1";
    server_.emplace(std::move(flags), orders_.launch());
    peer_.emplace(server_->address());
    Must(peer_->Ask("Put", "name: 'a' wait: true" + kObedient));
    ASSERT_TRUE(ComesToRest(*server_));
    orders_.Give(orders::kHold);
  }

  void TearDown() override {
    for (const char* order : {orders::kHold, orders::kLinger}) orders_.Lift(order);
  }

  std::vector<OpenCall> Multiply(int calls) const {
    std::vector<OpenCall> started;
    for (int i = 0; i < calls; ++i) started.push_back(peer_->Start("Multiply", TimesThree("a")));
    return started;
  }

  std::vector<OpenCall> FillLanes() const {
    std::vector<OpenCall> running = Multiply(kLanesOfAMatrix);
    EXPECT_TRUE(orders_.Hold(kLanesOfAMatrix));
    return running;
  }

  std::vector<OpenCall> Queue(int calls) const {
    std::vector<OpenCall> queued = Multiply(calls);
    EXPECT_TRUE(Reaches(*server_, "sparsewire_queued_calls", calls));
    return queued;
  }

  void ExpectUnready() const {
    EXPECT_TRUE(Eventually([&] { return peer_->Serving() == false; }));
    EXPECT_EQ(server_->Fetch("/readyz").code, 503);
    EXPECT_TRUE(Eventually([&] { return !peer_->Ask("Info").ok(); }));
    EXPECT_THAT(peer_->Ask("Multiply", TimesThree("a")), Fails(reason::kNotServing, ""));
  }

  void ExpectExit(int code, const std::string& last_words) {
    const Outcome outcome = server_->Wait();
    EXPECT_EQ(outcome.exit_code, code) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(last_words));
  }

  static void ExpectRight(std::vector<OpenCall>& calls) {
    for (OpenCall& call : calls) EXPECT_THAT(Must(call.Finish()), HasSubstr(kSix));
  }

  static void ExpectUnavailable(std::vector<OpenCall>& calls) {
    for (OpenCall& call : calls) {
      EXPECT_EQ(call.Finish().status().code(), absl::StatusCode::kUnavailable);
    }
  }

  const Orders orders_{};
  std::optional<Server> server_;
  std::optional<Peer> peer_;
};

TEST_F(BusyLanes, DoNotKeepCancelledOrExpiredCallsFromFreeingWhatTheyHeld) {
  Start();
  std::vector<OpenCall> running = FillLanes();
  const double bytes = server_->Metric("sparsewire_admitted_bytes").value();
  Queue(5).clear();
  EXPECT_TRUE(Reaches(*server_, "sparsewire_admitted_bytes", bytes));

  OpenCall expiring = peer_->Start("Multiply", TimesThree("a"), "", absl::Milliseconds(200));
  EXPECT_EQ(expiring.Finish().status().code(), absl::StatusCode::kDeadlineExceeded);
  EXPECT_TRUE(Reaches(*server_, "sparsewire_admitted_bytes", bytes));
  EXPECT_EQ(server_->Metric("sparsewire_queued_bytes"), 0);

  running.pop_back();
  orders_.Lift(orders::kHold);
  ExpectRight(running);
  EXPECT_TRUE(ComesToRest(*server_));
}

TEST_F(BusyLanes, DoNotKeepACancelledPutWaitingForItsTuning) {
  Start();
  {
    const OpenCall put =
        peer_->Start("Put", "name: 'b' wait: true" + SparseColumn(orders::kRows, 5));
    ASSERT_TRUE(orders_.Hold(1));
  }
  EXPECT_TRUE(Reaches(*server_, "sparsewire_admitted_calls", 0));
  EXPECT_OK(peer_->Ask("Describe", "name: 'b'"));
}

TEST_F(BusyLanes, GiveALightCallerItsTurnBeforeTheQueueOfAGreedyOne) {
  Start();
  const std::vector<OpenCall> running = FillLanes();
  const std::vector<OpenCall> queued = Queue(20);
  OpenCall light = Peer(server_->address()).Start("Multiply", TimesThree("a"));
  ASSERT_TRUE(Reaches(*server_, "sparsewire_queued_calls", 21));
  for (int turn = 0; turn < 2; ++turn) {
    orders_.LetTheHeldPass();
    ASSERT_TRUE(orders_.Hold(kLanesOfAMatrix));
  }
  EXPECT_THAT(Must(light.Finish()), HasSubstr(kSix));
}

using Fault = BusyLanes;

TEST_F(Fault, ALostDeviceEndsEveryCallTurnsUnreadyAndExitsWithFailure) {
  Start();
  std::vector<OpenCall> running = FillLanes();
  std::vector<OpenCall> queued = Queue(5);
  OpenCall silent = peer_->Open("Put");
  ASSERT_EQ(peer_->Serving(), true);
  orders_.Give(orders::kLinger);
  orders_.Give(orders::kLoseDevice);
  orders_.Lift(orders::kHold);
  for (OpenCall& call : running) EXPECT_THAT(call.Finish(), Fails(reason::kDeviceLost, ""));
  for (OpenCall& call : queued) EXPECT_THAT(call.Finish(), Fails(reason::kDeviceLost, ""));
  ExpectUnready();
  orders_.Lift(orders::kLinger);
  ExpectExit(1, "exiting: ");
  EXPECT_EQ(silent.Finish().status().code(), absl::StatusCode::kUnavailable);

  orders_.Lift(orders::kLoseDevice);
  server_->Start();
  EXPECT_THAT(Must(Peer(server_->address()).Ask("Multiply", TimesThree("a"))), HasSubstr(kSix));
}

TEST_F(Fault, ADeviceThatIsLostWhileTuningIsNoticedWithoutACall) {
  Start();
  orders_.Give(orders::kLinger);
  orders_.Give(orders::kLoseDevice);
  ASSERT_OK(peer_->Ask("Put", "name: 'b'" + SparseColumn(orders::kRows, 5)));
  orders_.Lift(orders::kHold);
  ASSERT_TRUE(Eventually([&] { return peer_->Serving() == false; }));
  orders_.Lift(orders::kLinger);
  ExpectExit(1, "exiting: ");
}

TEST_F(Fault, AHungLaneEndsEveryCallTurnsUnreadyAndExitsWithFailure) {
  Start({{"--lane-timeout", "3s"}});
  orders_.Give(orders::kLinger);
  std::vector<OpenCall> hung = FillLanes();
  std::vector<OpenCall> queued = Multiply(5);
  ExpectUnavailable(queued);
  ExpectUnready();
  orders_.Lift(orders::kLinger);
  ExpectExit(1, "exiting: a lane hangs");
  ExpectUnavailable(hung);
}

TEST_F(BusyLanes, AnOldConnectionIsReplacedAndItsCallsRunToTheirEnd) {
  Start({{"--max-connection-age", "100ms"}});
  std::vector<OpenCall> running = FillLanes();
  std::set<fs::path> seen;
  const auto count_sockets_ever = [&] {
    std::error_code closed;
    for (const auto& each :
         fs::directory_iterator(absl::StrCat("/proc/", ServerProcessId(), "/fd"))) {
      seen.insert(fs::read_symlink(each, closed));
    }
    return std::ranges::count_if(
        seen, [](const fs::path& target) { return target.string().starts_with("socket:"); });
  };
  const int64_t at_first = count_sockets_ever();
  EXPECT_TRUE(Eventually([&] {
    EXPECT_OK(peer_->Ask("Info"));
    return count_sockets_ever() >= at_first + 5;
  }));
  orders_.Lift(orders::kHold);
  ExpectRight(running);
}

using Sigterm = BusyLanes;

TEST_F(Sigterm, TurnsUnreadyLetsWhatWasAdmittedFinishAndExitsWell) {
  Start({{"--drain-timeout", "1h"}});
  std::vector<OpenCall> running = FillLanes();
  std::vector<OpenCall> queued = Queue(3);
  OpenCall upload = peer_->Open("Put");
  upload.Send("name: 'late' payload_sizes: 8" + VectorInPayload(1), "half");
  ASSERT_TRUE(Reaches(*server_, "sparsewire_admitted_calls", kLanesOfAMatrix + 3 + 1));

  kill(ServerProcessId(), SIGTERM);
  ExpectUnready();
  EXPECT_EQ(server_->Fetch("/healthz").code, 200);
  orders_.Lift(orders::kHold);
  ExpectRight(running);
  ExpectRight(queued);
  upload.Send("", "more");
  upload.Close();
  EXPECT_OK(upload.Finish());
  ExpectExit(0, "stopping");

  server_->Start();
  EXPECT_THAT(Must(Peer(server_->address()).Ask("Get", "name: 'late'")), HasSubstr("halfmore"));
}

TEST_F(Sigterm, TurnsUnreadyButTakesCallsForTheDelayWhichASecondOneEnds) {
  Start({{"--drain-delay", "1h"}, {"--drain-timeout", "1h"}});
  EXPECT_EQ(server_->Metric("sparsewire_ready"), 1);
  kill(ServerProcessId(), SIGTERM);
  EXPECT_TRUE(Eventually([&] { return peer_->Serving() == false; }));
  EXPECT_EQ(server_->Fetch("/readyz").code, 503);
  EXPECT_EQ(server_->Metric("sparsewire_ready"), 0);
  std::vector<OpenCall> running = FillLanes();
  kill(ServerProcessId(), SIGTERM);
  ExpectExit(0, "cut off");
  ExpectUnavailable(running);
}

TEST_F(Sigterm, DrainsAfterTheDelay) {
  Start({{"--drain-delay", "100ms"}, {"--drain-timeout", "1h"}});
  std::vector<OpenCall> running = FillLanes();
  kill(ServerProcessId(), SIGTERM);
  ExpectUnready();
  orders_.Lift(orders::kHold);
  ExpectRight(running);
  ExpectExit(0, "stopping");
}

TEST_F(Sigterm, CutsOffWhatOutlastsTheDrainAndStillExitsWell) {
  Start({{"--drain-timeout", "100ms"}});
  std::vector<OpenCall> running = FillLanes();
  std::vector<OpenCall> queued = Queue(3);
  kill(ServerProcessId(), SIGTERM);
  ExpectExit(0, "cut off");
  ExpectUnavailable(queued);
  ExpectUnavailable(running);
}

TEST_F(Sigterm, ASecondTimeEndsTheDrain) {
  Start({{"--drain-timeout", "1h"}});
  std::vector<OpenCall> running = FillLanes();
  kill(ServerProcessId(), SIGTERM);
  ExpectUnready();
  kill(ServerProcessId(), SIGTERM);
  ExpectExit(0, "cut off");
  ExpectUnavailable(running);
}

TEST_F(Sigterm, UnderLoadGivesEachCallItsAnswerOrUnavailable) {
  Start();
  orders_.Lift(orders::kHold);
  std::atomic<int> answered = 0;
  std::atomic<bool> gone = false;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (const Peer peer(server_->address()); !gone;) {
        const absl::StatusOr<std::string> reply = peer.Ask("Multiply", TimesThree("a"));
        answered += static_cast<int>(reply.ok());
        ASSERT_TRUE(reply.ok() ? testing::Value(*reply, HasSubstr(kSix))
                               : absl::IsUnavailable(reply.status()))
            << reply.status();
      }
    });
  }
  EXPECT_TRUE(Eventually([&] { return answered > 200; }));
  kill(ServerProcessId(), SIGTERM);
  ExpectExit(0, "stopping");
  gone = true;
}

}  // namespace
}  // namespace sparsewire
