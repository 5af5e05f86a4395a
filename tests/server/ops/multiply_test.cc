// With the one lane held, calls are sure to share a batch, which no test from outside can arrange.
#include "server/ops/multiply.h"

#include <cmath>
#include <future>

#include "core/product_check.h"
#include "kernels/backends.h"
#include "server/ops/put.h"
#include "server/store/directory_store.h"
#include "tests/server/scheduler/held_lane.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using Pending = std::future<absl::StatusOr<MultiplyResult>>;

struct PatientCaller : Caller {
  absl::Time deadline() const override { return absl::InfiniteFuture(); }
  bool has_left() const override { return false; }
};

// All that a server has below its RPCs, with one lane.
struct Rig {
  explicit Rig(std::unique_ptr<Backend> opened) : backend(std::move(opened)) {}

  const ScratchDirectory directory;
  const std::unique_ptr<Backend> backend;
  Admission admission{64 * kMiB};
  // The clock stands still, so the catalog never needs a worker to look at the store again.
  Catalog catalog{Must(OpenDirectoryStore(directory.path())),
                  {.clock = absl::UnixEpoch, .kernels = backend->kernels()}};
  Scheduler scheduler{NewLanes(*backend, 1), {}};
  WorkerPool workers;
  const Context context{*backend, backend->kernels(), catalog, admission, scheduler, workers};
};

class Multiplying : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    absl::StatusOr<std::unique_ptr<Backend>> backend =
        GetParam() == "cpu" ? OpenCpuBackend() : OpenCudaBackend();
    if (!backend.ok()) GTEST_SKIP() << backend.status().message();
    rig_.emplace(*std::move(backend));
  }

  void Store(const CanonicalCsr& a) { ASSERT_OK(Put(rig_->context, "a", a.array(), {})); }

  static Multiplication ByA(Dense x) { return {.a = Reference{"a"}, .x = std::move(x)}; }

  Pending Start(Multiplication request) {
    std::promise<absl::StatusOr<MultiplyResult>> promise;
    Pending pending = promise.get_future();
    Multiply(rig_->context, std::move(request), Must(rig_->admission.Admit(0)),
             std::make_shared<PatientCaller>(),
             [promise = std::move(promise)](absl::StatusOr<MultiplyResult> result) mutable {
               promise.set_value(std::move(result));
             });
    return pending;
  }

  std::vector<absl::StatusOr<MultiplyResult>> Together(
      const std::vector<Multiplication>& requests) {
    std::vector<Pending> pending;
    {
      const HeldLane held(rig_->scheduler);
      for (const Multiplication& request : requests) pending.push_back(Start(request));
    }
    std::vector<absl::StatusOr<MultiplyResult>> results(pending.size());
    std::ranges::transform(pending, results.begin(), &Pending::get);
    return results;
  }

  void ExpectOneRightBatch(const CanonicalCsr& a, const std::vector<Multiplication>& requests) {
    const auto results = Together(requests);
    for (size_t i = 0; i < requests.size(); ++i) {
      const Multiplication& request = requests[i];
      const MultiplyResult result = Must(results[i]);
      const ProductCheck check(
          a, request.x.view(),
          {request.alpha, request.beta, request.c ? request.c->view() : View()});
      EXPECT_OK(check.Verify(Must(Dense::From(result.y)).view())) << "for caller " << i;
      EXPECT_EQ(result.ride.batch_size, requests.size());
    }
  }

  static Rows Answer(const absl::StatusOr<MultiplyResult>& result) {
    return ToRows(Must(Dense::From(Must(result).y)).view());
  }

  std::optional<Rig> rig_;
};

TEST_P(Multiplying, GivesEachCallerOfABatchItsOwnLayoutAndEpilogue) {
  for (DType dtype : {DType::kF32, DType::kF64}) {
    const CanonicalCsr a = RandomCsr(
        51, 67, [](int64_t row) { return row; }, dtype, 1);
    Store(a);
    std::vector<Multiplication> requests;
    for (const Layout& layout : {Layout::RowMajor(67, 1), Layout::RowMajor(67, 3),
                                 Layout::ColumnMajor(67, 2), Layout::RowMajor(67, 0),
                                 Layout{67, 1, 3, 1}, Layout{67, 4, 1, 0}, Layout{67, 2, 1, 70}}) {
      requests.push_back(ByA(RandomDense(layout, dtype, requests.size())));
    }
    ExpectOneRightBatch(a, requests);

    for (Multiplication& request : requests) request.alpha = 3;
    ExpectOneRightBatch(a, requests);

    requests[0].alpha = -1;
    requests[1].beta = 0.5;
    requests[1].c = RandomDense(Layout::ColumnMajor(51, 3), dtype, 9);
    ExpectOneRightBatch(a, requests);

    for (const Multiplication& request : requests) ExpectOneRightBatch(a, {request});
  }
}

TEST_P(Multiplying, LeavesNothingOfOneBatchInTheNext) {
  const CanonicalCsr a = Sparse({{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}, DType::kF32);
  Store(a);
  for (int seed = 0; int size : {7, 1, 7, 3}) {
    std::vector<Multiplication> requests;
    while (size-- > 0) {
      requests.push_back(ByA(RandomDense(Layout::RowMajor(3, 1), DType::kF32, ++seed)));
    }
    ExpectOneRightBatch(a, requests);
  }
}

TEST_P(Multiplying, KeepsABadOrNanCallerFromItsBatchMates) {
  Store(Sparse({{1, 2}, {0, 3}}));
  const auto results = Together({ByA(DenseOf({{1}, {1}})), ByA(DenseOf({{1}, {1}, {1}})),
                                 ByA(DenseOf({{NAN}, {NAN}})), ByA(DenseOf({{2}, {2}}))});
  EXPECT_EQ(Answer(results[0]), Rows({{3}, {3}}));
  EXPECT_THAT(results[1],
              Fails(reason::kShapeMismatch, "x has 3 rows, but \"a\" is 2 x 2, so x needs 2"));
  EXPECT_TRUE(std::isnan(Answer(results[2])[0][0]));
  EXPECT_EQ(Answer(results[3]), Rows({{6}, {6}}));
}

TEST_P(Multiplying, DoesNotBatchAMatrixWithItsTranspose) {
  Store(Sparse({{1, 2}, {0, 3}}));
  Multiplication transposed = ByA(DenseOf({{1}, {1}}));
  transposed.op = Op::kTranspose;
  const auto results = Together({ByA(DenseOf({{1}, {1}})), transposed});
  EXPECT_EQ(Answer(results[0]), Rows({{3}, {3}}));
  EXPECT_EQ(Answer(results[1]), Rows({{1}, {5}}));
}

TEST_P(Multiplying, FinishesAQueuedCallOnItsVersionAfterTheNameIsDeleted) {
  Store(Sparse({{1, 2}, {0, 3}}));
  Pending queued;
  {
    const HeldLane held(rig_->scheduler);
    queued = Start(ByA(DenseOf({{1}, {1}})));
    ASSERT_OK(rig_->catalog.Delete("a", std::nullopt));
  }
  EXPECT_EQ(Answer(queued.get()), Rows({{3}, {3}}));
  EXPECT_THAT(Start(ByA(DenseOf({{1}, {1}}))).get(), Fails(reason::kNameNotFound, "\"a\""));
}

TEST_P(Multiplying, ServesWithTheBestKernelOnceItsPlanIsBuilt) {
  Store(Sparse({{1, 2}, {0, 3}}));
  EXPECT_STREQ(Must(Together({ByA(DenseOf({{1}, {1}}))})[0]).kernel,
               rig_->backend->kernels()[0].name);
}

TEST_P(Multiplying, CountsAResultAsAdmittedUntilItIsReleased) {
  Store(Sparse({{1}}));
  std::optional<MultiplyResult> result = Must(Start(ByA(DenseOf({{1}}))).get());
  const HeldLane after_the_job_has_gone(rig_->scheduler);
  EXPECT_GT(rig_->admission.admitted(), 0);
  result.reset();
  EXPECT_EQ(rig_->admission.admitted(), 0);
}

TEST_P(Multiplying, ChargesABroadcastOrAnEmptyInlineMatrixWhatItWouldTake) {
  Store(Sparse({{1}}));
  EXPECT_THAT(Start(ByA(RandomDense({1, 10'000'000, 0, 0}, DType::kF64, 1))).get(),
              Fails(reason::kTooLarge, "max_admitted_bytes"));
  const Dense no_columns = RandomDense(Layout::RowMajor(1, 0), DType::kF64, 1);
  EXPECT_THAT(Start({.a = Coo(kMaxExtent, 1, {}), .x = no_columns}).get(),
              Fails(reason::kTooLarge, "max_admitted_bytes"));
}

INSTANTIATE_TEST_SUITE_P(Backends, Multiplying, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
