#include "server/ops/conv2d/wgrad_job.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/error.h"
#include "core/product_types.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

class WgradJob : public CallerJob {
 public:
  WgradJob(PlainWgrad wgrad, std::shared_ptr<const Caller> caller, PlainCallback done)
      : CallerJob(std::move(caller), std::move(done)), wgrad_(wgrad) {}

  Ticket Needs() const override { return {.key = {this}, .bytes = wgrad_.steps.workspace_bytes()}; }

  absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> /*batch*/) override {
    const Buffer sums = Buffer::Allocate(wgrad_.positions.count * SizeOf(dtype()));
    if (wgrad_.steps.pixels() == 0 || sums.size() == 0) {
      std::ranges::fill(sums.As<std::byte>(), std::byte{});
      total_ = sums;
      return StepOutcome::kDone;
    }
    const PixelSteps::Step step = wgrad_.steps.From(pixels_done_);
    RETURN_IF_ERROR(Attempt(lane, [&] { return Sample(lane, step, sums); }));
    if (pixels_done_ > 0) dtype() == DType::kF64 ? AddTotal<double>(sums) : AddTotal<float>(sums);
    total_ = sums;
    pixels_done_ += step.pixels;
    if (pixels_done_ == wgrad_.steps.pixels()) return StepOutcome::kDone;
    return StepOutcome::kAgain;
  }

  PlainResult TakeResult() override { return {std::move(total_), "sample"}; }

 private:
  DType dtype() const { return SumDType(wgrad_.dy.dtype); }

  absl::Status Sample(Lane& lane, const PixelSteps::Step& step, const Buffer& host_sums) const {
    Positions positions = wgrad_.positions;
    const auto upload = [&](const int32_t*& indices, int64_t count) {
      if (indices == nullptr) return WorkspaceMatrix();
      WorkspaceMatrix copy = lane.Upload({indices, Layout::RowMajor(count, 1)});
      indices = copy.memory.As<const int32_t>().data();
      return copy;
    };
    const WorkspaceMatrix offsets = upload(positions.offsets, positions.shape.rows + 1);
    const WorkspaceMatrix columns = upload(positions.columns, positions.count);
    const WorkspaceMatrix images = lane.Upload(step.window.images);
    const WorkspaceMatrix dy = lane.Upload(wgrad_.dy.Rows(step.first_pixel, step.pixels));
    const WorkspaceMatrix sums = lane.Allocate(dtype(), Layout::RowMajor(positions.count, 1));
    Window x = step.window;
    x.images = images.view;
    lane.Sample(positions, dy.view.Transposed(), x, sums.view);
    lane.Copy(sums.view.data, host_sums.data(), host_sums.size());
    return lane.Wait();
  }

  template <typename T>
  void AddTotal(const Buffer& sums) const {
    std::ranges::transform(total_.As<T>(), sums.As<T>(), sums.As<T>().begin(), std::plus());
  }

  const PlainWgrad wgrad_;
  int64_t pixels_done_ = 0;
  Buffer total_;
};

}  // namespace

PixelCosts CostsOfWgrad(const Window& window, const Positions& positions) {
  const DType dtype = window.images.dtype;
  const int64_t indices =
      positions.offsets != nullptr ? positions.shape.rows + 1 + positions.count : 0;
  // Lane::Sample may take as much again as the images and dy.
  return {.fixed_bytes = indices * SizeOf(DType::kI32) + positions.count * SizeOf(SumDType(dtype)),
          .image_bytes = SaturatingProduct(2 * SizeOf(dtype), window.sources_per_image(),
                                           window.images.columns()),
          .pixel_bytes = 2 * SizeOf(dtype) * positions.shape.rows,
          .entries = positions.count};
}

std::unique_ptr<Job> NewWgradJob(PlainWgrad wgrad, std::shared_ptr<const Caller> caller,
                                 PlainCallback done) {
  return std::make_unique<WgradJob>(wgrad, std::move(caller), std::move(done));
}

}  // namespace sparsewire
