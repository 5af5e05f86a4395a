// A real GPU that faults, or whose memory others have taken.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>
#include <vector>

#include "kernels/backends.h"
#include "kernels/faults.h"
#include "kernels/planner/planner.h"
#include "kernels/warm_up.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::Each;

// Holds all the memory that the driver will give, as another process might.
class Hog {
 public:
  Hog() {
    for (size_t bytes = 64 * kGiB; bytes >= kMiB; bytes /= 2) {
      for (void* block = nullptr; cudaMalloc(&block, bytes) == cudaSuccess;) {
        blocks_.emplace_back(block, cudaFree);
      }
    }
    cudaGetLastError();
  }

 private:
  std::vector<std::shared_ptr<void>> blocks_;
};

class DeviceFaults : public ::testing::Test {
 protected:
  void SetUp() override {
    absl::StatusOr<std::unique_ptr<Backend>> backend = OpenCudaBackend();
    if (!backend.ok()) GTEST_SKIP() << backend.status().message();
    backend_ = *std::move(backend);
    lane_ = Must(backend_->NewLane());
    options_.kernels = backend_->kernels();
    ASSERT_OK(WarmUp(*backend_, {&lane_, 1}));
  }

  // A column of ones, which takes 16 bytes a row.
  static CanonicalCsr Ones(int32_t rows) {
    std::vector<int32_t> offsets(rows + 1);
    for (int32_t row = 0; row <= rows; ++row) offsets[row] = row;
    return Must(CanonicalCsr::From(
        CsrView(rows, 1, offsets, std::vector<int32_t>(rows), std::vector<double>(rows, 1))));
  }

  // Multiplies such a matrix by 3, and checks the start of the result.
  absl::Status Multiply(Planner& planner, int64_t rows) {
    const std::vector<double> x = {3};
    std::vector<double> start(4);
    RETURN_IF_ERROR(planner.residency().Run(*lane_, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const Choice choice, planner.Choose(*lane_, {}));
      const WorkspaceMatrix y = lane_->Allocate(DType::kF64, Layout::RowMajor(rows, 1));
      lane_->Product(*choice.plan, lane_->Upload(x).view, {}, y.view);
      lane_->Copy(y.view.data, start.data(), start.size() * sizeof(double));
      return lane_->Wait();
    }));
    EXPECT_THAT(start, Each(3));
    return absl::OkStatus();
  }

  void WriteToAnIllegalAddress() {
    const WorkspaceMatrix p = lane_->Allocate(DType::kF32, Layout::RowMajor(1024, 1));
    auto* const unmapped = reinterpret_cast<std::byte*>(4096);  // NOLINT(performance-no-int-to-ptr)
    lane_->Map(p.view, {}, {unmapped, DType::kF32, p.view.layout});
  }

  // Exits with the number of paths that did not report the loss, and names them.
  [[noreturn]] void LoseTheDeviceAndTryEveryPath() {
    const CanonicalCsr a = Ones(100);
    Planner served(a, Op::kNone, options_);
    Planner fresh(a, Op::kTranspose, options_);
    const std::unique_ptr<Lane> other = Must(backend_->NewLane());
    int wrong = Multiply(served, 100).ok() ? 0 : 1;
    const auto expect_lost = [&](const char* path, const absl::Status& status) {
      if (IsDeviceLost(status)) return;
      std::cerr << path << " gave " << status << "\n";
      ++wrong;
    };
    WriteToAnIllegalAddress();
    lane_->Fail(Error(reason::kDeviceFailure, "an earlier error"));
    expect_lost("the first Wait", lane_->Wait());
    expect_lost("another lane", other->Wait());
    lane_->Allocate(kMiB);
    expect_lost("an allocation", lane_->Wait());
    expect_lost("cuSPARSE", Multiply(served, 100));
    expect_lost("an upload", fresh.Choose(*lane_, {}).status());
    expect_lost("a build", served.Choose(*lane_, {.deterministic = true}).status());
    expect_lost("the recoder", lane_->recoder().Transpose(a.array()).status());
    expect_lost("warm-up", WarmUp(*backend_, {&lane_, 1}));
    served.Claim({});
    expect_lost("tuning", served.Step(*lane_).failure);
    std::_Exit(wrong);
  }

  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Lane> lane_;
  Planner::Options options_;
};

TEST_F(DeviceFaults, AnIllegalAddressIsDeviceLostFromWaitAndFromEveryLaterCall) {
  // CUDA does not survive a fork, so the child must start afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(LoseTheDeviceAndTryEveryPath(), ::testing::ExitedWithCode(0), "");
}

// The pool grows in steps of 32 MiB, so these take several.
constexpr int32_t kRows = 1 << 23;

TEST_F(DeviceFaults, AFullDeviceFailsOneCallAndComputesAgainOnceThereIsRoom) {
  Planner planner(Ones(kRows), Op::kNone, options_);
  {
    const Hog hog;
    EXPECT_THAT(Multiply(planner, kRows), Fails(reason::kOutOfMemory, "error"));
    EXPECT_EQ(backend_->budgets().resident.used(), 0);
  }
  EXPECT_OK(Multiply(planner, kRows));
}

TEST_F(DeviceFaults, AFullDeviceServesOneMatrixInTheRoomOfAnother) {
  Planner large(Ones(4 * kRows), Op::kNone, options_);
  Planner small(Ones(3 * kRows), Op::kNone, options_);
  ASSERT_OK(Multiply(large, 4 * kRows));
  const Hog hog;
  EXPECT_OK(Multiply(small, 3 * kRows));
  EXPECT_EQ(large.resident_bytes(), 0);
}

}  // namespace
}  // namespace sparsewire
