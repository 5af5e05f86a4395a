// Back ends whose budgets are far smaller than the work.

#include <deque>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "core/product_check.h"
#include "kernels/backends.h"
#include "kernels/planner/planner.h"
#include "kernels/warm_up.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

constexpr int64_t kSide = 400;

class SmallBudget : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    absl::StatusOr<OpenedBackend> opened = OpenBackend(GetParam(), {.resident_bytes = kLimit});
    if (!opened.ok()) GTEST_SKIP() << opened.status().message();
    backend_ = std::move(opened->backend);
    options_.kernels = backend_->kernels();
    while (matrices_.size() < kMatrices) {
      matrices_.push_back(RandomCsr(
          kSide, kSide, [](int64_t) { return 20; }, DType::kF64, matrices_.size()));
      planners_.emplace_back(matrices_.back(), Op::kNone, options_);
    }
  }

  void TearDown() override {
    planners_.clear();
    if (backend_ == nullptr) return;
    EXPECT_EQ(backend_->budgets().resident.used(), 0);
  }

  absl::Status MultiplyAndCheck(Lane& lane, size_t matrix, int64_t width) {
    const Dense x = RandomDense(OperandLayout(DType::kF64, kSide, width), DType::kF64, 1);
    std::vector<double> result(kSide * width);
    const MutableView y(result.data(), Layout::RowMajor(kSide, width));
    RETURN_IF_ERROR(options_.residency->Run(lane, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const Choice choice, planners_[matrix].Choose(lane, {width}));
      const WorkspaceMatrix sums = lane.Allocate(y.dtype, y.layout);
      lane.Product(*choice.plan, lane.Upload(x.view()).view, {}, sums.view);
      lane.Copy(sums.view.data, y.data, result.size() * sizeof(double));
      return lane.Wait();
    }));
    return ProductCheck(matrices_[matrix], x.view(), {}, y.dtype).Verify(y);
  }

  // Each takes 98 kB.
  static constexpr size_t kMatrices = 8;
  static constexpr int64_t kLimit = 256 * kKiB;

  std::unique_ptr<Backend> backend_;
  Planner::Options options_;
  std::vector<CanonicalCsr> matrices_;
  std::deque<Planner> planners_;
};

TEST_P(SmallBudget, FailsNoCallThoughLanesUseAndTuneMoreMatricesThanFit) {
  const auto call = [&](unsigned seed) {
    const std::unique_ptr<Lane> lane = Must(backend_->NewLane());
    std::minstd_rand random(seed);
    for (int i = 0; i < 50; ++i) {
      const size_t matrix = random() % kMatrices;
      const int64_t width = random() % 2 == 0 ? 1 : 4;
      ASSERT_OK(MultiplyAndCheck(*lane, matrix, width));
      if (i % 5 == 0) planners_[matrix].Tune(*lane, width);
    }
  };
  {
    std::vector<std::jthread> lanes;
    for (unsigned seed = 1; seed <= 4; ++seed) lanes.emplace_back(call, seed);
  }
  EXPECT_GT(options_.residency->evictions(), 0);
  EXPECT_TRUE(std::ranges::none_of(planners_, &Planner::tuning));
}

TEST_P(SmallBudget, ConvertsInTheRoomOfMatricesThatAreIdle) {
  const std::unique_ptr<Lane> lane = Must(backend_->NewLane());
  for (const size_t matrix : {0, 1}) ASSERT_OK(MultiplyAndCheck(*lane, matrix, 1));
  const CanonicalCsr a = RandomCsr(
      100, 100, [](int64_t) { return 30; }, DType::kF64, 1);
  Array transposed;
  ASSERT_OK(options_.residency->Run(*lane, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(transposed, lane->recoder().Transpose(a.array()));
    return absl::OkStatus();
  }));
  EXPECT_THAT(transposed, IsSameArray(a.Transposed().array()));
}

TEST_P(SmallBudget, RefusesAMatrixThatCouldNeverFitAndEvictsNothingForIt) {
  const std::unique_ptr<Lane> lane = Must(backend_->NewLane());
  ASSERT_OK(MultiplyAndCheck(*lane, 0, 1));
  matrices_.push_back(RandomCsr(
      kSide, kSide, [](int64_t) { return 60; }, DType::kF64, 1));
  planners_.emplace_back(matrices_.back(), Op::kNone, options_);
  EXPECT_THAT(MultiplyAndCheck(*lane, kMatrices, 1),
              Fails(reason::kTooLarge, absl::StrCat("at least ", matrices_.back().bytes())));
  EXPECT_EQ(options_.residency->evictions(), 0);
}

TEST_P(SmallBudget, WarmsUpHoweverSmall) {
  for (const int64_t bytes : {int64_t{1}, int64_t{40}, 64 * kKiB}) {
    const OpenedBackend opened = Must(OpenBackend(GetParam(), {bytes, bytes}));
    const std::unique_ptr<Lane> lane = Must(opened.backend->NewLane());
    EXPECT_OK(WarmUp(*opened.backend, {&lane, 1}));
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, SmallBudget, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
