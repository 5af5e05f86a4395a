// Where the SDK sends each call, and which it makes again, against replicas that fail on request.

#include <functional>
#include <future>

#include "absl/strings/str_join.h"
#include "client/cpp/client.h"
#include "client/cpp/endpoint.h"
#include "tests/e2e/dns_mock.h"
#include "tests/e2e/fake_replica.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kDoubt = "the write may have happened";

absl::Status Draining() { return Error(reason::kNotServing, "stopping"); }
absl::Status NoStore() { return Error(reason::kStoreFailure, "the bucket is gone"); }

// The first four are as gRPC or a proxy ends a call whose server has died.
std::vector<absl::Status> Breaks() {
  return {absl::UnavailableError("Socket closed"), absl::UnknownError("Stream removed"),
          absl::InternalError("Received RST_STREAM"), absl::CancelledError("CANCELLED"),
          Error(reason::kDeviceLost, "gone")};
}

MATCHER_P(IsUnavailable, text, "") {
  *result_listener << StatusOf(arg);
  return absl::IsUnavailable(StatusOf(arg)) &&
         testing::Value(std::string(StatusOf(arg).message()), text);
}

absl::Status Multiply(const Client& client, const MultiplyOptions& options = {}) {
  std::vector<double> y(2);
  return Must(client.Open("a")).Multiply(std::vector<double>(2), y, options).status();
}

absl::Status MultiplyAsync(const Client& client) {
  std::vector<double> y(2);
  std::promise<absl::Status> done;
  Must(client.Open("a")).MultiplyAsync(std::vector<double>(2), y, {}, [&](const auto& info) {
    done.set_value(info.status());
  });
  return done.get_future().get();
}

// One address, as that of a proxy is.
class Failover : public testing::Test {
 protected:
  using Calls = std::vector<std::function<absl::Status()>>;

  Calls Reads() const {
    return {[&] { return Multiply(client_); },
            [&] { return MultiplyAsync(client_); },
            [&] {
              return client_.Chain({{{a_}}, x_}).status();
            },
            [&] { return client_.Elementwise({a_}).status(); },
            [&] { return client_.Conv2d({.filter = a_, .x = x_}).status(); },
            [&] { return client_.Solve({.a = a_, .b = x_}).status(); },
            [&] { return client_.PageRank({.a = a_, .seeds = x_}).status(); },
            [&] { return a_.TopK(x_).status(); },
            [&] { return client_.List().status(); },
            [&] { return a_.Get().status(); }};
  }

  Calls RepeatableWrites() const {
    return {[&] { return client_.Put("b", x_).status(); },
            [&] { return client_.Promote(a_.reference()).status(); },
            [&] {
              return client_.MultiplyInto("b", {a_, x_}).status();
            },
            [&] {
              return client_.ChainInto("b", {{{a_}}, x_}).status();
            },
            [&] { return client_.ElementwiseInto("b", {x_}).status(); },
            [&] { return client_.Conv2dInto("b", {.filter = a_, .x = x_}).status(); },
            [&] { return client_.SolveInto("b", {.a = a_, .b = x_}).status(); },
            [&] { return client_.PageRankInto("b", {.a = a_}).status(); },
            [&] { return client_.TopKInto("b", {.a = a_, .queries = x_}).status(); },
            [&] { return client_.ConvertInto("b", a_, {}).status(); },
            [&] { return client_.CompressInto("b", a_, {}).status(); }};
  }

  Calls SingleWrites() const {
    return {[&] { return client_.Put("b", x_, {.if_generation = 0}).status(); },
            [&] { return client_.Promote(a_.reference(), {.if_generation = 1}).status(); },
            [&] { return client_.Delete("b"); },
            [&] {
              return client_.MultiplyInto("b", {a_, x_}, {.if_generation = 1}).status();
            },
            [&] {
              return client_.MultiplyInto("b", {a_, b_}).status();
            },
            [&] {
              return client_.MultiplyInto("b", {a_, x_, Op::kNone, {.beta = 1, .c = b_}}).status();
            },
            [&] {
              return client_.ChainInto("a", {{{b_}, {a_}}, x_}).status();
            },
            [&] { return client_.ElementwiseInto("b", {b_}).status(); },
            [&] { return client_.Conv2dInto("b", {.filter = a_, .x = b_}).status(); },
            [&] {
              return client_.Conv2dInto("b", {.kind = ConvKind::kDgrad, .filter = a_, .dy = b_})
                  .status();
            },
            [&] { return client_.SolveInto("b", {.a = a_, .b = x_, .x0 = b_}).status(); },
            [&] { return client_.PageRankInto("b", {.a = a_, .seeds = b_}).status(); },
            [&] { return client_.TopKInto("b", {.a = a_, .queries = x_, .exclude = b_}).status(); },
            [&] { return client_.ConvertInto("b", b_, {}).status(); },
            [&] { return client_.CompressInto("b", b_, {}).status(); }};
  }

  void ExpectRepeated(const Calls& calls, const absl::Status& failure) {
    for (const auto& call : calls) {
      server_.FailNext(failure);
      server_.FailNext(Draining());
      EXPECT_OK(call()) << failure;
      EXPECT_THAT(server_.TakeCalls(), SizeIs(3)) << failure;
    }
  }

  void ExpectInDoubt(const Calls& calls, const absl::Status& failure) {
    for (const auto& call : calls) {
      server_.FailNext(failure);
      const absl::Status status = call();
      EXPECT_THAT(status, IsUnavailable(
                              AllOf(HasSubstr(std::string(failure.message())), HasSubstr(kDoubt))));
      EXPECT_EQ(ReasonOf(status), ReasonOf(failure));
      EXPECT_THAT(server_.TakeCalls(), SizeIs(1)) << failure;
    }
  }

  FakeReplica server_;
  const Client client_ = Must(Client::Connect(server_.address()));
  const Matrix a_ = Must(client_.Open(absl::StrCat("a@", FakeReplica::kVersion)));
  const Matrix b_ = Must(client_.Open("b"));
  const Array x_ = DenseOf({{1}, {2}}).array();
};

TEST_F(Failover, NamesTheMatrixOfEachCallWithoutItsPin) {
  for (const Calls& calls : {Reads(), RepeatableWrites()}) {
    for (const auto& call : calls) EXPECT_OK(call());
  }
  a_.Describe().IgnoreError();
  EXPECT_OK(client_.Delete("b"));
  EXPECT_OK(client_.Multiply({x_, x_}));
  EXPECT_OK(client_.Multiply({x_, b_}));
  EXPECT_THAT(server_.TakeCalls(),
              ElementsAre("Multiply a", "Multiply a", "Chain a", "Elementwise a", "Conv2d a",
                          "Solve a", "PageRank a", "TopK a", "List", "Get(a@0123456789ab) a",
                          "Put b", "Promote a", "Multiply a", "Chain a", "Elementwise b",
                          "Conv2d a", "Solve a", "PageRank a", "TopK a", "Convert a", "Compress a",
                          "Describe a", "Delete b", "Multiply", "Multiply b"));
}

TEST_F(Failover, DoesNotRepeatAConvolutionWhoseReplyBeliesItsExtents) {
  EXPECT_THAT(
      client_.Conv2d({.kind = ConvKind::kDgrad, .filter = a_, .dy = x_, .x_shape = {1, 3, 1, 1}}),
      Fails(reason::kBadReply, "the result is 2 x 1, but its extents are 1 x 3 x 1 x 1"));
  EXPECT_THAT(server_.TakeCalls(), SizeIs(1));
}

TEST_F(Failover, TakesNoScoresWhoseConvergenceIsNotTold) {
  EXPECT_THAT(a_.PageRank(), Fails(reason::kBadReply, "convergence has 1 elements, but needs 2"));
  EXPECT_THAT(server_.TakeCalls(), SizeIs(1));
}

TEST_F(Failover, TakesNoHitsThatLackARowForAQuery) {
  EXPECT_THAT(a_.TopK(DenseOf({{1}, {2}, {3}}).array()),
              Fails(reason::kBadReply, "hits has 2 rows, but needs 3"));
  EXPECT_THAT(server_.TakeCalls(), SizeIs(1));
}

TEST_F(Failover, RepeatsEveryCallThatADrainingServerRefuses) {
  for (const Calls& calls : {Reads(), RepeatableWrites(), SingleWrites()}) {
    ExpectRepeated(calls, Draining());
  }
}

TEST_F(Failover, RepeatsWhatIsSafeAfterABreakAndSaysThatTheRestMayHaveHappened) {
  for (const absl::Status& failure : Breaks()) {
    ExpectRepeated(Reads(), failure);
    ExpectRepeated(RepeatableWrites(), failure);
    ExpectInDoubt(SingleWrites(), failure);
  }
}

TEST_F(Failover, RepeatsAReadButNoWriteWhenTheStoreFails) {
  ExpectRepeated(Reads(), NoStore());
  ExpectInDoubt(RepeatableWrites(), NoStore());
  ExpectInDoubt(SingleWrites(), NoStore());
  server_.FailAll(NoStore());
  EXPECT_THAT(Multiply(client_), Fails(reason::kStoreFailure, "the bucket is gone"));
  EXPECT_THAT(server_.TakeCalls(), SizeIs(testing::Le(32)));
}

TEST_F(Failover, RepeatsNothingThatWouldFailOnAnyReplica) {
  for (const Reason cause : {reason::kNameNotFound, reason::kDeviceFailure, reason::kExpired}) {
    server_.FailNext(Error(cause, "no"));
    EXPECT_THAT(Multiply(client_), Fails(cause, "no"));
  }
}

TEST_F(Failover, StartsABrokenGetOverOnItsVersionAndLeavesAProxyFreeToChoose) {
  server_.FailNext(Breaks()[1]);
  EXPECT_THAT(ToDoubles(Must(b_.Get()).values), ElementsAre(1, 2));
  EXPECT_THAT(server_.TakeCalls(), ElementsAre("Get(b) b", "Get(b@0123456789ab)"));
}

TEST_F(Failover, DoesNotPassOffTheFailureOfARepeatAsThatOfTheWrite) {
  server_.FailNext(Breaks()[0]);
  server_.FailNext(Error(reason::kVersionNotFound, "pruned"));
  EXPECT_THAT(client_.Promote(a_.reference()), IsUnavailable(HasSubstr(kDoubt)));
  // A server that stops may end a Put that waits after it has stored the version.
  for (const bool wait : {false, true}) {
    server_.FailNext(Draining());
    server_.FailNext(Error(reason::kGenerationMismatch, "it is 1"));
    EXPECT_EQ(client_.Put("b", x_, {.if_generation = 0, .wait = wait}).status().code(),
              wait ? absl::StatusCode::kUnavailable : absl::StatusCode::kAborted);
  }
}

TEST_F(Failover, SaysThatAPutWhichWaitedOnAStoppingServerMayHaveHappened) {
  server_.FailNext(Draining());
  server_.FailNext(absl::DeadlineExceededError("late"));
  EXPECT_THAT(client_.Put("b", x_, {.wait = true}).status().ToString(), HasSubstr(kDoubt));
}

TEST_F(Failover, LetsNoCallEndMoreThanTwoReplicas) {
  server_.FailAll(Error(reason::kDeviceLost, "gone"));
  EXPECT_THAT(Multiply(client_), Fails(reason::kDeviceLost, "gone"));
  EXPECT_THAT(server_.TakeCalls(), SizeIs(2));
}

TEST_F(Failover, OutwaitsAProxyThatKeepsToADrainingServerButNotForEver) {
  server_.FailNext(Draining(), 12);  // With the pauses, over a second and a half.
  EXPECT_OK(Multiply(client_));
  server_.FailAll(Draining());
  EXPECT_THAT(Multiply(client_, {.timeout = absl::InfiniteDuration()}),
              Fails(reason::kNotServing, "stopping"));
}

TEST_F(Failover, FindsTheSuccessorOfAServerThatDrainsAndLetsItsCallsEnd) {
  DnsMock dns;
  const Client client = Must(Client::Connect(dns.Target(server_.port())));
  server_.Freeze(true);
  auto held = std::async(std::launch::async, [&] { return client.List(); });
  EXPECT_TRUE(Eventually([&] { return !server_.TakeCalls().empty(); }));
  server_.FailAll(Draining());
  FakeReplica successor("127.0.0.2", server_.port());
  dns.SetCount(2);

  EXPECT_OK(client.Delete("a"));
  server_.Freeze(false);
  EXPECT_OK(held.get());
  EXPECT_THAT(successor.TakeCalls(), ElementsAre("Delete"));
}

TEST_F(Failover, CanBeTurnedOff) {
  const Client client = Must(Client::Connect(server_.address(), {.failover = false}));
  for (const absl::Status& failure : {Draining(), NoStore(), Breaks()[0]}) {
    server_.FailNext(failure, 2);
    EXPECT_EQ(Multiply(client).message(), failure.message());
    EXPECT_EQ(MultiplyAsync(client).message(), failure.message());
  }
}

class Balancing : public testing::Test {
 protected:
  Client Connect(const ClientOptions& options = {}) {
    return Must(
        Client::Connect(absl::StrCat(" ", one_.address(), " , ", other_.address(), ","), options));
  }

  // Calls until one has reached `replica`, and then forgets the calls.
  void AwaitUseOf(FakeReplica& replica, const Client& client) {
    replica.TakeCalls();
    ASSERT_TRUE(Eventually([&] { return Multiply(client).ok() && !replica.TakeCalls().empty(); }));
    one_.TakeCalls();
    other_.TakeCalls();
  }

  Client ConnectToBoth(const ClientOptions& options = {}) {
    Client client = Connect(options);
    AwaitUseOf(one_, client);
    AwaitUseOf(other_, client);
    return client;
  }

  FakeReplica one_;
  FakeReplica other_;
};

TEST_F(Balancing, TakesTurns) {
  const Client client = ConnectToBoth({.connections = 2});
  for (int i = 0; i < 10; ++i) EXPECT_OK(i < 5 ? Multiply(client) : MultiplyAsync(client));
  EXPECT_THAT(one_.TakeCalls(), SizeIs(5));
  EXPECT_THAT(other_.TakeCalls(), SizeIs(5));
}

TEST_F(Balancing, LeavesADrainingMemberAloneUntilItReturns) {
  const Client client = ConnectToBoth();
  one_.FailAll(Draining());
  for (int i = 0; i < 20; ++i) EXPECT_OK(Multiply(client));
  EXPECT_THAT(one_.TakeCalls(), SizeIs(1));
  one_.FailAll(absl::OkStatus());
  AwaitUseOf(one_, client);
}

TEST_F(Balancing, ConnectsPastAFrozenMemberAndUsesItOnceItThaws) {
  one_.Freeze(true);
  const Client client = Connect();
  for (int i = 0; i < 10; ++i) EXPECT_OK(Multiply(client));
  EXPECT_THAT(one_.TakeCalls(), IsEmpty());
  one_.Freeze(false);
  AwaitUseOf(one_, client);
}

TEST_F(Balancing, SendsNoMoreToAMemberThatSitsOnACall) {
  const Client client = ConnectToBoth();
  one_.Freeze(true);
  // The member that was not last used has the next turn.
  std::future<absl::Status> stuck = std::async(std::launch::async, MultiplyAsync, client);
  EXPECT_TRUE(Eventually([&] { return !one_.TakeCalls().empty(); }));
  for (int i = 0; i < 10; ++i) EXPECT_OK(Multiply(client));
  EXPECT_THAT(one_.TakeCalls(), IsEmpty());
  one_.Freeze(false);
  EXPECT_OK(stuck.get());
}

TEST_F(Balancing, LosesOnlyOneCallWithAShortDeadlineToAFrozenMember) {
  const Client client = ConnectToBoth();
  one_.Freeze(true);
  const absl::Status late = Multiply(client, {.timeout = absl::Milliseconds(1)});
  EXPECT_TRUE(absl::IsDeadlineExceeded(late));
  EXPECT_THAT(std::string(late.message()), HasSubstr(one_.address()));
  for (int i = 0; i < 10; ++i) EXPECT_OK(Multiply(client));
}

TEST_F(Balancing, TakesAnOverloadedMembersCallToAnotherWithoutThePause) {
  const Client client = ConnectToBoth();
  one_.FailAll(WithRetryHint(Error(reason::kOverloaded, "busy"), absl::Hours(1)));
  for (int i = 0; i < 4; ++i) EXPECT_OK(Multiply(client));
  EXPECT_GT(client.refusals(), 0);
  other_.FailAll(WithRetryHint(Error(reason::kOverloaded, "busy"), absl::Hours(1)));
  EXPECT_THAT(Multiply(client), Fails(reason::kOverloaded, "busy"));
}

TEST_F(Balancing, AsksEachMemberOnceWhileTheStoreIsDown) {
  const Client client = ConnectToBoth();
  one_.FailAll(NoStore());
  other_.FailNext(NoStore());
  EXPECT_THAT(Multiply(client), Fails(reason::kStoreFailure, "the bucket is gone"));
  EXPECT_THAT(one_.TakeCalls(), SizeIs(1));
  EXPECT_THAT(other_.TakeCalls(), SizeIs(1));
  for (int i = 0; i < 4; ++i) EXPECT_OK(Multiply(client));
}

TEST_F(Balancing, TellsOfEveryMemberIfNoneAnswers) {
  const ScratchDirectory directory;
  const std::string nobody = "unix:" + (directory.path() / "no").string();
  EXPECT_THAT(Client::Connect(absl::StrCat(nobody, "1,", nobody, "2")),
              IsUnavailable(AllOf(HasSubstr(nobody + "1"), HasSubstr(nobody + "2"))));
  one_.FailAll(Error(reason::kInvalidCredentials, "who?"));
  EXPECT_THAT(Client::Connect(absl::StrCat(nobody, ",", one_.address())),
              Fails(reason::kInvalidCredentials, "who?"));
}

TEST_F(Balancing, KeepsTryingToConnectWhileTheOnlyMemberThatAnswersRefuses) {
  const ScratchDirectory directory;
  const std::string nobody = "unix:" + (directory.path() / "no").string();
  one_.FailAll(Draining());
  EXPECT_THAT(Client::Connect(absl::StrCat(nobody, ",", one_.address())), testing::Not(IsOk()));
  EXPECT_GT(one_.infos(), 3);
}

TEST(Address, IsAListAsPeopleTypeIt) {
  EXPECT_THAT(Must(MembersOf(" a:1,[::1]:2 ,\tunix:/my socket,, dns:///b:3,\r\n")),
              ElementsAre("a:1", "[::1]:2", "unix:/my socket", "dns:///b:3"));
  EXPECT_THAT(MembersOf(" , "), Fails(reason::kInvalidField, "empty"));
  EXPECT_THAT(MembersOf("a:1 b:2"), Fails(reason::kInvalidField, "commas"));
  EXPECT_THAT(MembersOf("a,b:2"), Fails(reason::kInvalidField, "\"a\" is not HOST:PORT"));
  EXPECT_THAT(MembersOf("a"), Fails(reason::kInvalidField, "\"a\" is not HOST:PORT"));
  EXPECT_THAT(MembersOf("http://a:1"), Fails(reason::kInvalidField, "is not HOST:PORT"));
  EXPECT_THAT(MembersOf("fd00::3"), Fails(reason::kInvalidField, "needs brackets"));
  EXPECT_THAT(MembersOf("[::1],b:2"), Fails(reason::kInvalidField, "\"[::1]\" is not"));
  EXPECT_THAT(MembersOf(absl::StrJoin(std::vector<std::string>(65, "a:1"), ",")),
              Fails(reason::kInvalidField, "more than 64"));
}

// An Endpoint has no way to open a socket.
TEST(Address, KeepsATokenFromEveryMemberThatMayBeAnotherMachine) {
  EXPECT_OK(Endpoint::Of("unix:s, localhost:1, [::1]:1, dns:///localhost:1", {.token = "t"}));
  for (const char* list : {"unix:s,a.invalid:1", "a.invalid:1, localhost:1", "dns:///a.invalid:1",
                           "dns:///unix:1", "dns://127.0.0.1:1/localhost:1"}) {
    EXPECT_THAT(Endpoint::Of(list, {.token = "t"}), Fails(reason::kInvalidField, "in the clear"));
    EXPECT_THAT(Endpoint::Of(list, {.tls = ClientTls(), .token = "t"}), IsOk());
  }
}

}  // namespace
}  // namespace sparsewire
