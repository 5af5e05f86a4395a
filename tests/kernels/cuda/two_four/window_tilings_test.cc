// The conformance suite meets only the tilings that its shapes are given.
#include "kernels/backends.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/cuda/two_four/tilings.h"
#include "tests/support/convolutions.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::two_four {
namespace {

TEST(WindowTilings, EachIsRightOnRaggedTilesWaveAfterWave) {
  const absl::StatusOr<std::unique_ptr<Backend>> backend = OpenCudaBackend();
  if (!backend.ok() || !HasWgmma()) GTEST_SKIP() << "there is no Hopper GPU";
  const std::unique_ptr<Lane> any_lane = Must((*backend)->NewLane());
  CudaLane& lane = CudaLane::Of(*any_lane);
  constexpr int kMultiprocessors = 2;  // So that each block has several tiles.
  const ConvShape shape = ConvShapeOf({3, 13, 11, 64}, 328, 3, {.same_padding = true});
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    const ConvCase conv(shape, RandomTwoFour(shape.filters, shape.filter().columns, dtype), dtype);
    const ResidentCsr csr = lane.Upload(conv.filter);
    Builder builder(lane);
    const std::optional<Matrix> a = LayOut(builder, csr);
    if (!a) FAIL() << "the filter is declined";
    const WorkspaceMatrix images = lane.Upload(conv.x.view());
    for (const Tiling tiling : kWindowTilings) {
      const DType result = tiling.columns == 128 && dtype == DType::kBF16 ? DType::kF32 : dtype;
      const WorkspaceMatrix y = lane.Allocate(result, Layout::In(Order::kRowMajor, shape.y()));
      lane.Launch(cudaMemsetAsync, y.memory.data(), 0xff, y.memory.size());
      lane.Launch(LaunchWgmmaWindow, Product(*a, {}, {}, y.view.Transposed()),
                  Window::Of(shape, ConvKind::kFprop, images.view), tiling, kMultiprocessors);
      const Buffer host = Buffer::Allocate(y.memory.size());
      lane.Copy(y.memory.data(), host.data(), host.size());
      ASSERT_OK(lane.Wait());
      EXPECT_OK(conv.Verify(ConvKind::kFprop, {host.data(), result, y.view.layout}))
          << tiling.bands << " x " << tiling.columns << ", " << tiling.splits << " splits, "
          << tiling.peers << " peers";
    }
  }
}

TEST(WindowTilings, AHintDecidesWhetherToSplitWhereThatIsSensible) {
  const auto splits = [](int32_t chunks, int64_t pixels, int hint) {
    const Matrix a = {.rows = 512, .columns = 64 * chunks, .bands = 4, .chunks = chunks};
    return BestWindowTiling({Family::kWgmma, a, pixels, false, 132}, hint).splits;
  };
  EXPECT_EQ(splits(72, 1000, 0), 2);
  EXPECT_EQ(splits(72, 1000, 1), 1);
  EXPECT_EQ(splits(2, 1000, 0), 1);
  EXPECT_EQ(splits(2, 1000, 16), 2);
  EXPECT_EQ(splits(1, 1000, 16), 1);
  EXPECT_EQ(splits(72, 1 << 30, 16), 1);
}

}  // namespace
}  // namespace sparsewire::two_four
