// What the SDK does when a server refuses a call as overload.

#include "client/cpp/backoff.h"
#include "tests/e2e/scripted_service.h"

namespace sparsewire {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Backoff, PausesForTheHintThenTwiceAsLongUpToASecondWithJitter) {
  const absl::Status busy = WithRetryHint(Error(reason::kOverloaded), absl::Milliseconds(300));
  const absl::Time now = absl::UnixEpoch();
  Backoff backoff(absl::InfiniteFuture());
  std::set<absl::Duration> pauses;
  for (const int least : {300, 600, 1000, 1000, 1000, 1000}) {
    const absl::Duration pause = backoff.NextAttempt(busy, now).value() - now;
    EXPECT_GE(pause, absl::Milliseconds(least));
    EXPECT_LE(pause, absl::Milliseconds(least) * 1.5);
    pauses.insert(pause);
  }
  EXPECT_GT(pauses.size(), 3);
  EXPECT_GE(backoff.NextAttempt(WithRetryHint(busy, absl::Hours(1)), now), now + absl::Hours(1));
  EXPECT_GT(Backoff(absl::InfiniteFuture()).NextAttempt(WithRetryHint(busy, {}), now), now);
  EXPECT_EQ(Backoff(now + absl::Milliseconds(300)).NextAttempt(busy, now), std::nullopt);
}

TEST_F(Sdk, MakesARefusedCallAgain) {
  service_.refusals = 3;
  const Client client = Connect({.connections = 2});
  ASSERT_OK(Must(client.Open("a")).Multiply(x_, y_));
  EXPECT_EQ(client.refusals(), 3);
  EXPECT_THAT(y_, ElementsAre(1, 2));
  EXPECT_EQ(attempts(), 4);
}

TEST_F(Sdk, StartsARefusedUploadOver) {
  service_.refusals = 2;
  const Dense x = RandomDense(Layout::RowMajor(5000, 1), DType::kF64, 1);
  ASSERT_OK(Connect().Put("kept", x.array()));
  const Elements& values = x.array().values;
  EXPECT_TRUE(service_.uploaded ==
              std::string(reinterpret_cast<const char*>(values.data()), values.bytes()));
  EXPECT_EQ(attempts(), 3);
}

TEST_F(Sdk, StartsARefusedDownloadOver) {
  v1::GetResponse& reply = service_.get_replies.emplace_back();
  Attach(Sparse({{0, 5}}).array(), *reply.mutable_array(), reply);
  service_.refusals = 2;
  EXPECT_THAT(ToDoubles(Must(Open().Get()).values), ElementsAre(5));
  service_.refusals = 1;
  service_.refuses_gets_late = true;
  EXPECT_THAT(ToDoubles(Must(Open().Get()).values), ElementsAre(5));
  EXPECT_EQ(attempts(), 5);
}

TEST_F(Sdk, RetriesAsynchronousCallsEvenAfterTheLastHandleIsGone) {
  service_.refusals = 30;
  std::vector<std::vector<double>> answers(20, {7, 7});
  {
    const Matrix a = Open({.connections = 2});
    for (auto& y : answers) a.MultiplyAsync(x_, y, {}, [](auto info) { EXPECT_OK(info); });
  }
  EXPECT_THAT(answers, Each(ElementsAre(1, 2)));
  EXPECT_EQ(attempts(), 50);
}

TEST_F(Sdk, ReturnsTheRefusalWithItsHintAndIdIfThePauseWouldPassTheDeadline) {
  service_.refusals = 2;
  service_.hint = "3600000";
  absl::Status asynchronous;
  Open().MultiplyAsync(x_, y_, {}, [&](auto info) { asynchronous = info.status(); });
  const absl::Status blocking = Open().Multiply(x_, y_).status();
  for (const absl::Status& status : {asynchronous, blocking}) {
    EXPECT_THAT(status, Fails(reason::kOverloaded, "busy"));
    EXPECT_EQ(RetryHintOf(status), absl::Hours(1));
  }
  EXPECT_EQ(RequestIdOf(asynchronous), "call-1");
  EXPECT_EQ(RequestIdOf(blocking), "call-2");
}

TEST_F(Sdk, RetriesNothingWithoutAHintOrWhenToldNotTo) {
  service_.refusals = 100;
  const Client told = Connect({.retry_overload = false});
  EXPECT_EQ(RetryHintOf(Must(told.Open("a")).Multiply(x_, y_).status()), absl::Milliseconds(1));
  EXPECT_THAT(Must(told.Open("a")).Get(), Fails(reason::kOverloaded, "busy"));
  EXPECT_THAT(told.Put("kept", Coo(1, 1, {})), Fails(reason::kOverloaded, "busy"));
  for (const auto& hint : std::vector<std::optional<std::string>>{std::nullopt, "-1"}) {
    service_.hint = hint;
    const absl::Status status = Open().Multiply(x_, y_).status();
    EXPECT_THAT(status, Fails(reason::kOverloaded, "busy"));
    EXPECT_EQ(RetryHintOf(status), std::nullopt);
  }
  EXPECT_EQ(attempts(), 5);
}

}  // namespace
}  // namespace sparsewire
