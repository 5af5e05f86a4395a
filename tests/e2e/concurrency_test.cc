// Many callers at once. Each must get its own answer, whichever calls shared its batch.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <future>
#include <thread>

#include "absl/time/clock.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

// A call that is on its way as soon as it is made.
class Call {
 public:
  Call(const Matrix& a, int64_t rows, const Dense& x, const MultiplyOptions& options = {})
      : y_(Layout::RowMajor(rows, x.view().columns()), x.view().dtype) {
    a.MultiplyAsync(x.view(), y_.view(), options, Callback());
  }
  Call(const Client& client, const Array& a, const Dense& x)
      : y_(Layout::RowMajor(a.shape[0], x.view().columns()), a.dtype()) {
    client.MultiplyAsync(a, x.view(), y_.view(), {}, Callback());
  }
  ~Call() { info_.wait(); }

  absl::StatusOr<Rows> Result() const {
    RETURN_IF_ERROR(info_.get().status());
    return y_.rows();
  }

 private:
  MultiplyCallback Callback() {
    std::promise<absl::StatusOr<CallInfo>> promise;
    info_ = promise.get_future();
    return [promise = std::move(promise)](absl::StatusOr<CallInfo> info) mutable {
      promise.set_value(std::move(info));
    };
  }

  Answer y_;
  std::shared_future<absl::StatusOr<CallInfo>> info_;
};

void OnThreads(int count, absl::FunctionRef<void(int)> work) {
  std::vector<std::jthread> threads(count);
  for (int i = 0; i < count; ++i) threads[i] = std::jthread(work, i);
}

// Two rows of numbers that no other `id` has, times `scale`.
Rows Unique(int id, int width, double scale = 1) {
  Rows rows(2, Vector(width));
  for (int i = 0; i < 2 * width; ++i) rows[i % 2][i / 2] = scale * (100 * id + i);
  return rows;
}

// Callers that differ in width, layout, op and epilogue. Returns the largest batch that any saw.
int64_t CheckMixedCallers(const Server& server, DType dtype) {
  constexpr int kCallers = 24;
  const CanonicalCsr a = Ragged(600, 600, dtype);
  const Matrix stored = Must(server.Connect({.connections = 4}).Put("a", a.array()));
  std::vector<int64_t> largest(kCallers);
  OnThreads(kCallers, [&](int caller) {
    for (int round = 0; round < 20; ++round) {
      const int64_t width = std::array{1, 1, 2, 1, 7, 1, 20}[(caller + round) % 7];
      const Layout layout =
          caller % 2 == 0 ? Layout::RowMajor(600, width) : Layout::ColumnMajor(600, width);
      const Dense x = RandomDense(layout, dtype, 100 * caller + round);
      const absl::StatusOr<CallInfo> info =
          MultiplyAndCheck(stored, a, x.view(),
                           {.op = caller % 5 == 0 ? Op::kTranspose : Op::kNone,
                            .alpha = caller % 3 == 0 ? 0.5 * caller : 1,
                            .beta = caller % 4 == 0 ? 1.0 + round : 0,
                            .c = x.view()});
      ASSERT_OK(info);
      largest[caller] = std::max(largest[caller], info->batch_size);
    }
  });
  return std::ranges::max(largest);
}

using Callers = ServerTest;

TEST_F(Callers, GetTheirOwnAnswersWhateverTheOthersAsk) {
  for (DType dtype : {DType::kF32, DType::kF64}) {
    EXPECT_LE(CheckMixedCallers(server(), dtype), Must(client_.Info()).max_batch);
  }
}

TEST(CallersOfTheirOwnServer, RideAloneWithBatchingOff) {
  const Server server(Flags{{"--max-batch", "1"}});
  EXPECT_EQ(CheckMixedCallers(server, DType::kF32), 1);
}

TEST_F(Callers, StayWithinASmallBatchOnCusparse) {
  if (server().backend() != "cuda") GTEST_SKIP() << "needs a GPU";
  const Server vendor({{"--max-batch", "3"}, {"--kernels", "cusparse"}});
  EXPECT_LE(CheckMixedCallers(vendor, DType::kF32), 3);
  EXPECT_THAT(Must(Must(vendor.Connect().Open("a")).Describe()).plans,
              Each(testing::Field(&PlanInfo::kernel, testing::StartsWith("cusparse"))));
  const Matrix small = Must(vendor.Connect().Put("small", Diagonal({1})));
  EXPECT_THAT(Times(small, {1}, {.deterministic = true}),
              Fails(reason::kInvalidField, "--kernels"));
}

TEST_F(Callers, AreNotTouchedByABadOrNanBatchMate) {
  const Matrix a = Must(client_.Put("a", Diagonal({2, 2})));
  for (int round = 0; round < 50; ++round) {
    const Call wide(a, 2, DenseOf(Unique(round, 7)));
    const Call too_long(a, 2, DenseOf({{1}, {2}, {3}}));
    const Call narrow(a, 2, DenseOf(Unique(round + 100, 1)));
    const Call nan(a, 2, DenseOf({{NAN}, {NAN}}));
    const Call scaled(a, 2, DenseOf(Unique(round + 200, 1)), {.alpha = 5});
    const Call wide_again(a, 2, DenseOf(Unique(round + 300, 7)));
    EXPECT_EQ(Must(wide.Result()), Unique(round, 7, 2));
    EXPECT_THAT(too_long.Result(), Fails(reason::kShapeMismatch, "x has 3 rows"));
    EXPECT_EQ(Must(narrow.Result()), Unique(round + 100, 1, 2));
    EXPECT_THAT(Must(nan.Result()), Each(Each(IsNan())));
    EXPECT_EQ(Must(scaled.Result()), Unique(round + 200, 1, 10));
    EXPECT_EQ(Must(wide_again.Result()), Unique(round + 300, 7, 2));
  }
}

TEST_F(Callers, MayHaveVectorsAndIndicesThatEndOffA16ByteBoundary) {
  const Matrix a = Must(client_.Put("a", Diagonal({1, 2, 3}, DType::kF32)));
  std::deque<Call> stored;
  std::deque<Call> sent_inline;
  const auto entries = [](int k) { return std::array{3, 1, 5}[k % 3]; };
  for (int k = 0; k < 90; ++k) {
    stored.emplace_back(a, 3, Column(Vector(3, k), DType::kF32));
    sent_inline.emplace_back(client_, Diagonal(Vector(entries(k), 2), DType::kF32),
                             Column(Vector(entries(k), k), DType::kF32));
  }
  for (int k = 0; k < 90; ++k) {
    EXPECT_EQ(Must(stored[k].Result()), Rows({{1.0 * k}, {2.0 * k}, {3.0 * k}}));
    EXPECT_EQ(Must(sent_inline[k].Result()), Rows(entries(k), {2.0 * k}));
  }
}

TEST_F(Callers, EachGetTheirOwnAnswerToAVeryWideXSentAtOnce) {
  constexpr int kWidth = 262'145;
  const Matrix a = Must(client_.Put("a", Diagonal({2, 3}, DType::kF32)));
  std::vector<Dense> inputs;
  for (int k = 1; k <= 8; ++k) inputs.push_back(DenseOf(Rows(2, Vector(kWidth, k)), DType::kF32));
  std::deque<Call> calls;
  for (const Dense& x : inputs) calls.emplace_back(a, 2, x);
  for (int k = 1; k <= 8; ++k) {
    EXPECT_TRUE(Must(calls[k - 1].Result()) ==
                Rows({Vector(kWidth, 2 * k), Vector(kWidth, 3 * k)}));
  }
}

TEST_F(Callers, MayMultiplyByAMatrixTheMomentTheyHaveSentIt) {
  const Vector ones(5, 1);
  OnThreads(16, [&](int t) {
    for (int round = 0; round < 1000; ++round) {
      const Vector diagonal(5, 1000 * t + round);
      Vector y(5);
      if (round % 100 == 0) {
        const absl::StatusOr<Matrix> a = client_.Put(absl::StrCat("a", t), Diagonal(diagonal));
        ASSERT_OK(a.ok() ? a->Multiply(ones, y).status() : a.status());
      } else {
        ASSERT_OK(client_.Multiply(Diagonal(diagonal), ones, y));
      }
      ASSERT_EQ(y, diagonal);
    }
  });
}

TEST_F(Callers, MayAlternateMatricesAndOps) {
  const Matrix p = Must(client_.Put("p", Sparse({{1, 2}, {0, 3}}).array()));
  const Matrix q = Must(client_.Put("q", Sparse({{0, 4}, {5, 0}}).array()));
  const Dense ones = DenseOf({{1}, {1}});
  for (int round = 0; round < 100; ++round) {
    const Call first(p, 2, ones);
    const Call second(q, 2, ones);
    const Call third(p, 2, ones, {.op = Op::kTranspose});
    EXPECT_EQ(Must(first.Result()), Rows({{3}, {3}}));
    EXPECT_EQ(Must(second.Result()), Rows({{4}, {5}}));
    EXPECT_EQ(Must(third.Result()), Rows({{1}, {5}}));
  }
}

TEST_F(Callers, GetTheRightAnswerOrNotFoundWhileTheirMatrixIsDeleted) {
  const Dense ones = DenseOf({{1}, {1}});
  for (int round = 0; round < 10; ++round) {
    const Matrix p = Must(client_.Put("p", Sparse({{1, 2}, {0, 3}}).array()));
    std::deque<Call> calls;
    for (int i = 0; i < 100; ++i) calls.emplace_back(p, 2, ones);
    ASSERT_OK(client_.Delete("p"));
    EXPECT_THAT(Call(p, 2, ones).Result(), Fails(reason::kNameNotFound, "\"p\""));
    for (const Call& call : calls) {
      if (!absl::IsNotFound(call.Result().status())) {
        EXPECT_EQ(Must(call.Result()), Rows({{3}, {3}}));
      }
    }
  }
}

TEST_F(Callers, GetTheAnswerOfTheVersionThatTheReplyNamesWhileTheNameMoves) {
  std::map<std::string, Vector> answers;
  for (const Vector& diagonal : {Vector{1, 2}, Vector{30, 40}}) {
    answers[Must(client_.Put("a", Diagonal(diagonal))).version()] = diagonal;
  }
  const Matrix a = Must(client_.Open("a"));
  std::atomic<bool> moving = true;
  const std::jthread mover([&] {
    for (int round = 0; round < 20; ++round) {
      for (const auto& [version, answer] : answers) EXPECT_OK(client_.Promote("a@" + version));
    }
    moving = false;
  });
  OnThreads(4, [&](int) {
    do {
      Vector y(2);
      const absl::StatusOr<CallInfo> info = a.Multiply(Vector{1, 1}, y);
      ASSERT_OK(info);
      ASSERT_EQ(y, answers.at(info->version));
    } while (moving);
  });
}

TEST_F(Callers, LeaveNothingBehindWhenTheirDeadlinesRaceWithTheirAnswers) {
  constexpr int kThreads = 8;
  constexpr int kCallsEach = 1250;
  const Matrix a = Must(client_.Put("a", Diagonal({2, 2})));
  OnThreads(kThreads, [&](int) {
    std::vector<absl::Duration> latencies(21);
    for (absl::Duration& latency : latencies) {
      const absl::Time start = absl::Now();
      EXPECT_OK(Call(a, 2, DenseOf(Unique(0, 1))).Result());
      latency = absl::Now() - start;
    }
    std::ranges::sort(latencies);
    for (int i = 0; i < kCallsEach; ++i) {
      const absl::Duration timeout = 2 * latencies[10] * (i % 50) / 50;
      const absl::StatusOr<Rows> y =
          Call(a, 2, DenseOf(Unique(i, 1)), {.timeout = timeout}).Result();
      // When the server's clock runs out first, gRPC may report the call as cancelled.
      if (absl::IsDeadlineExceeded(y.status()) || absl::IsCancelled(y.status())) continue;
      ASSERT_OK(y);
      ASSERT_EQ(*y, Unique(i, 1, 2));
    }
  });
  for (const char* gauge :
       {"sparsewire_queued_calls", "sparsewire_queued_bytes", "sparsewire_admitted_bytes"}) {
    EXPECT_TRUE(Eventually([&] { return server().Metric(gauge) == 0; })) << gauge;
  }
  EXPECT_THAT(Must(Times(a, {1, 2})), ElementsAre(2, 4));
}

}  // namespace
}  // namespace sparsewire
