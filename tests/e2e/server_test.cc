// The server as a process: flags, limits, restarts and metrics.

#include "tests/e2e/server.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "tests/e2e/products.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void ExpectNoStart(const Flags& flags, const std::string& cause) {
  const ScratchDirectory store;
  Process process("sparsewire-server", ServerArguments(store.path(), flags));
  ASSERT_EQ(process.ReadLine(), "") << cause;
  const Outcome outcome = process.Wait();
  EXPECT_THAT(outcome.exit_code, testing::AllOf(testing::Gt(0), testing::Lt(128))) << cause;
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

using Startup = ServerTest;

TEST_F(Startup, EndsWithHealthReadinessAndInfo) {
  EXPECT_EQ(server().Fetch("/healthz").code, 200);
  EXPECT_EQ(server().Fetch("/readyz").code, 200);
  EXPECT_EQ(server().Fetch("/other").code, 404);
  const ServerInfo info = Must(client_.Info());
  EXPECT_NE(info.release, "");
  EXPECT_NE(info.device, "");
  EXPECT_EQ(info.backend, server().backend());
  EXPECT_EQ(info.max_message_bytes, 256 * kMiB);
  EXPECT_EQ(info.max_extent, kMaxExtent);
  EXPECT_GT(info.max_batch, 1);
  EXPECT_EQ(info.max_items, kMaxItems);
}

TEST_F(Startup, FailsOnAPortThatIsTaken) {
  ExpectNoStart({{"--listen", server().address()}}, server().address());
  ExpectNoStart({{"--http", server().http_address()}}, server().http_address());
}

TEST(ServerProcess, NamesABadFlag) {
  ExpectNoStart({{"--backend", "abacus"}}, "abacus");
  ExpectNoStart({{"--max-batch", "0"}}, "--max-batch");
  ExpectNoStart({{"--max-message-bytes", "-1"}}, "--max-message-bytes");
  ExpectNoStart({{"--colour", "red"}}, "--colour");
}

TEST(ServerProcess, ServesAUnixSocketAndTakesItBackAfterAKill) {
  const ScratchDirectory directory;
  const std::string address = "unix:" + (directory.path() / "socket").string();
  Server server(Flags{{"--listen", address}});
  EXPECT_EQ(server.address(), address);
  const Matrix a = Must(server.Connect().Put("a", Diagonal({2})));
  server.Stop(SIGKILL);
  EXPECT_EQ(Times(a, {3}).status().code(), absl::StatusCode::kUnavailable);
  server.Start();
  ASSERT_TRUE(Eventually([&] { return a.Describe().ok(); })) << "the old handle reconnects";
  EXPECT_THAT(Must(Times(a, {3})), ElementsAre(6));
}

TEST(ServerProcess, TunesForAPutThatWaitsAndNotAgainAfterARestart) {
  Server server(Flags{{"--max-batch", "8"}});
  const CanonicalCsr a = Ragged(2000, 2000, DType::kF32);
  const Description tuned =
      Must(Must(server.Connect().Put("a", a.array(), {.wait = true})).Describe());
  using testing::Field;
  ASSERT_THAT(tuned.plans,
              ElementsAre(Field(&PlanInfo::timed_width, 1), Field(&PlanInfo::timed_width, 4),
                          Field(&PlanInfo::timed_width, 8)));
  EXPECT_THAT(tuned.plans, testing::Each(Field(&PlanInfo::pending, false)));
  EXPECT_EQ(server.Metric("sparsewire_tuned_classes_total"), 3);

  server.Stop(SIGKILL);
  server.Start();
  const Matrix stored = Must(server.Connect().Open("a"));
  const Dense x = RandomDense(Layout::RowMajor(2000, 1), DType::kF32, 1);
  EXPECT_OK(MultiplyAndCheck(stored, a, x.view()));
  ASSERT_TRUE(Eventually([&] { return server.Metric("sparsewire_tunings") == 0; }));
  const Candidate& winner = tuned.plans[0].candidates.at(0);
  EXPECT_EQ(Must(MultiplyAndCheck(stored, a, x.view())).kernel, winner.kernel);
  EXPECT_EQ(Must(stored.Describe()).plans.at(0).candidates.at(0).time, winner.time);
  EXPECT_EQ(server.Metric("sparsewire_tuned_classes_total"), 0);
}

TEST(ServerProcess, LeavesALiveUnixSocketToItsServer) {
  const ScratchDirectory directory;
  const std::string address = "unix:" + (directory.path() / "socket").string();
  const Server server(Flags{{"--listen", address}});
  ExpectNoStart({{"--listen", address}}, "it is in use");
  ExpectNoStart({{"--listen", address + "/below"}}, "its directory does not exist");
  ExpectNoStart({{"--listen", "unix:"}}, "is not HOST:PORT or unix:PATH");
  EXPECT_OK(server.Connect().Info());
}

TEST(ServerProcess, KeepsEveryAnsweredWriteAndNoHalfOfAPutThroughAKill) {
  Server server;
  Client client = server.Connect();
  const CanonicalCsr large = Ragged(40'000, 40'000, DType::kF64);
  const std::string version = Must(client.Put("large", large.array())).version();
  const std::string first = "a@" + Must(client.Put("a", Diagonal({1}))).version();
  const std::string second = "a@" + Must(client.Put("a", Diagonal({2}))).version();
  ASSERT_OK(client.Put("deleted", Diagonal({3})));
  ASSERT_OK(client.Delete("deleted"));
  const int64_t generation = Must(client.Promote(first)).generation;
  const Progress kill_part_way = [&](int64_t done, int64_t) {
    if (done == 2 * kMiB) server.Stop(SIGKILL);
  };
  ASSERT_FALSE(client.Put("a", large.array(), {.progress = kill_part_way}).ok());

  server.Start();
  client = server.Connect();
  EXPECT_THAT(Must(client.List()), ElementsAre(testing::Field(&NameInfo::generation, generation),
                                               testing::Field(&NameInfo::current, version)));
  EXPECT_THAT(Must(Times(Must(client.Open("a")), {1})), ElementsAre(1));
  EXPECT_THAT(Must(Times(Must(client.Open(second)), {1})), ElementsAre(2));
  const Dense x = RandomDense(Layout::RowMajor(40'000, 1), DType::kF64, 1);
  EXPECT_OK(MultiplyAndCheck(Must(client.Open("large")), large, x.view()));
}

TEST(ServerProcess, EndsEveryCallAndExitsWellWhenStoppedUnderLoad) {
  Server server;
  const Matrix a = Must(server.Connect().Put("a", Diagonal({2})));
  std::atomic<int> answered = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      Vector y(1);
      absl::Status status;
      while ((status = a.Multiply(Vector{3}, y).status()).ok()) {
        EXPECT_THAT(y, ElementsAre(6));
        ++answered;
      }
      EXPECT_TRUE(absl::IsUnavailable(status) || absl::IsCancelled(status)) << status;
    });
  }
  EXPECT_TRUE(Eventually([&] { return answered > 200; }));
  const Outcome outcome = server.Stop(SIGTERM);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
}

TEST(Limits, WhatCanNeverBeAdmittedIsRefusedAndSmallerCallsGoOn) {
  const Server server(Flags{{"--max-admitted-bytes", "4194304"}});
  const Client client = server.Connect();
  constexpr int64_t kEntries = 32 * kMiB;
  const Elements unread(DType::kI64, Buffer::Allocate(kEntries * 8));
  int64_t sent = 0;
  EXPECT_THAT(client.Put("a", CooArray(1, 1, unread, unread, {DType::kF64, unread.buffer()}),
                         {.progress = [&](int64_t done, int64_t) { sent = done; }}),
              Fails(reason::kTooLarge, "4194304"));
  EXPECT_LT(sent, 3 * unread.bytes()) << "the refusal comes before the end";

  const Matrix tall = Must(client.Put("a", Coo(1000, 1, {{0, 0, 2}})));
  const Product wide = {tall, DenseOf({Vector(1000, 3)}).array()};
  EXPECT_THAT(client.MultiplyInto("y", wide), Fails(reason::kTooLarge, "4194304"));
  EXPECT_OK(CheckProduct({Must(CanonicalCsr::From(Must(tall.Get())))}, wide,
                         Must(client.Multiply(wide)).array))
      << "in parts";
}

TEST(Limits, OverloadRefusesSomeCallsAndSpoilsNone) {
  const Server server(Flags{{"--max-admitted-bytes", "8388608"}});
  const Matrix a = Must(server.Connect({.connections = 4}).Put("a", Diagonal(Vector(50'000, 2))));
  {
    std::vector<std::jthread> callers(32);
    for (int i = 0; i < 32; ++i) {
      callers[i] = std::jthread([&, i] {
        for (int round = 0; round < 5; ++round) {
          const absl::StatusOr<Vector> y = Times(a, Vector(50'000, i));
          if (y.ok()) {
            EXPECT_TRUE(*y == Vector(50'000, 2 * i));
          } else {
            EXPECT_THAT(y, Fails(reason::kOverloaded, ""));
          }
        }
      });
    }
  }
  EXPECT_TRUE(Eventually([&] { return server.Metric("sparsewire_admitted_bytes") == 0; }));
  EXPECT_OK(Times(a, Vector(50'000)));
}

TEST(Metrics, CountCallsAndFollowMemory) {
  const Server server;
  const Client client = server.Connect();
  const Matrix a = Must(client.Put("private-name", Diagonal({1, 2})));
  for (int i = 0; i < 3; ++i) ASSERT_OK(Times(a, {1, 1}));
  ASSERT_FALSE(Times(a, {1}).ok());

  const std::string resident = R"(sparsewire_memory_bytes{use="resident"})";
  for (const auto& expected : std::map<std::string, double>{
           {R"(sparsewire_calls_total{rpc="Put",status="OK"})", 1},
           {R"(sparsewire_calls_total{rpc="Multiply",status="OK"})", 3},
           {R"(sparsewire_calls_total{rpc="Multiply",status="INVALID_ARGUMENT"})", 1},
           {"sparsewire_queue_seconds_count", 3},
           {"sparsewire_compute_seconds_count", 3},
           {"sparsewire_batch_size_sum", 3},
           {"sparsewire_queued_calls", 0},
           {"sparsewire_queued_bytes", 0},
           {"sparsewire_admitted_bytes", 0}}) {
    EXPECT_TRUE(Eventually([&] { return server.Metric(expected.first) == expected.second; }))
        << expected.first << " is " << testing::PrintToString(server.Metric(expected.first));
  }
  EXPECT_GT(server.Metric(resident), 0);
  EXPECT_GE(server.Metric(R"(sparsewire_memory_bytes{use="workspace"})"), 0);
  EXPECT_GE(server.Metric(R"(sparsewire_memory_bytes{use="staging"})"), 0);
  EXPECT_THAT(server.Fetch("/metrics").body, testing::Not(HasSubstr("private-name")));

  ASSERT_OK(client.Delete("private-name"));
  EXPECT_TRUE(Eventually([&] { return server.Metric(resident) == 0; }));
}

}  // namespace
}  // namespace sparsewire
