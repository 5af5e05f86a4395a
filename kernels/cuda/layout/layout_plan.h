// The plan of our CUDA kernels, but for `plain` and the 2:4 ones. A family supplies a Matrix, which
// is a LaidOut with a Tuning that has `pass_bytes`, and beside it:
//
//   cudaError_t LaunchProduct(const Matrix&, const Tuning&, const Pass&, cudaStream_t);
//
// It may also offer tunings other than the default. `row_bytes` is of y, and 0 for a vector:
//
//   std::vector<Tuning> Alternatives(const Matrix&, int64_t row_bytes);
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/product_types.h"
#include "kernels/cuda/layout/builder.h"
#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/layout/laid_out.h"
#include "kernels/cuda/runtime/cuda_lane.h"

namespace sparsewire {

template <typename Matrix>
class LayoutPlan : public Plan {
 public:
  using Tuning = typename Matrix::Tuning;

  LayoutPlan(const Matrix& matrix, std::vector<Buffer> memory, Tuning tuning = {})
      : matrix_(matrix), memory_(std::move(memory)), tuning_(tuning) {}

  int64_t bytes() const override {
    int64_t total = 0;
    for (const Buffer& buffer : memory_) total += buffer.size();
    return total;
  }

  std::vector<std::shared_ptr<const Plan>> Variants(int64_t width) const override {
    std::vector<std::shared_ptr<const Plan>> variants;
    if constexpr (requires { Alternatives(matrix_, width); }) {
      const int64_t row_bytes = width == 1 ? 0 : width * SizeOf(SumDType(matrix_.values.dtype));
      for (const Tuning& tuning : Alternatives(matrix_, row_bytes)) {
        variants.push_back(std::make_shared<LayoutPlan>(matrix_, memory_, tuning));
      }
    }
    return variants;
  }

  // See StoreWithEpilogue.
  bool Fuses(View x, const Epilogue& epilogue, View y) const override {
    return Plan::Fuses(x, epilogue, y) && (epilogue.is_linear() || y.dtype == DType::kF32);
  }

 private:
  template <typename Byte>
  static DeviceRows<Byte> RowsOf(BasicView<Byte> view) {
    return {view.data, static_cast<uint32_t>(view.layout.row_stride * SizeOf(view.dtype))};
  }

  // No call is admitted for its partial sums, so passes narrow to keep those small.
  int64_t PassBytes() const {
    constexpr int64_t kMostPartialBytes = 256 * kMiB;
    int64_t bytes = tuning_.pass_bytes;
    while (bytes > kWidestLoad && bytes * matrix_.cuts.partial_count > kMostPartialBytes)
      bytes /= 2;
    return bytes;
  }

  void Enqueue(Lane& any_lane, View x, const Epilogue& epilogue, MutableView y) const override {
    CudaLane& lane = CudaLane::Of(any_lane);
    if (matrix_.omits_empty_rows) lane.StoreEmptySums(epilogue, y);
    const int64_t most = std::min(PassBytes() / SizeOf(y.dtype), y.columns());
    const Cuts& cuts = matrix_.cuts;
    const WorkspaceMatrix partials =
        cuts.row_count > 0
            ? lane.Allocate(y.dtype, OperandLayout(y.dtype, cuts.partial_count, most))
            : WorkspaceMatrix();
    for (int64_t first = 0; first < y.columns(); first += most) {
      const int64_t width = std::min(most, y.columns() - first);
      const Pass pass = {.x = RowsOf(x.Columns(first, width)),
                         .y = RowsOf(y.Columns(first, width)),
                         .partials = RowsOf(partials.view),
                         .width = static_cast<int32_t>(width),
                         .x_dtype = x.dtype,
                         .is_vector = y.columns() == 1,
                         .is_plain = epilogue.is_identity(),
                         .epilogue = epilogue.Columns(first, width, y.dtype)};
      lane.Launch([&](cudaStream_t on) { return LaunchProduct(matrix_, tuning_, pass, on); });
      if (cuts.row_count > 0) lane.Launch(LaunchSumCuts, cuts, pass);
    }
  }

  const Matrix matrix_;
  const std::vector<Buffer> memory_;
  const Tuning tuning_;
};

// A Kernel::build from a family's `std::optional<Matrix> LayOut(Builder&, const ResidentCsr&,
// ...)`.
template <auto kLayOut, auto... kArguments>
std::shared_ptr<const Plan> NewLayoutPlan(Lane& lane, const ResidentCsr& a) {
  Builder builder(CudaLane::Of(lane));
  const auto matrix = kLayOut(builder, a, kArguments...);
  if (!matrix.has_value()) return nullptr;
  return std::make_shared<LayoutPlan<std::decay_t<decltype(*matrix)>>>(*matrix, builder.kept());
}

}  // namespace sparsewire
