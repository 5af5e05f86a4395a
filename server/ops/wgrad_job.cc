#include "server/ops/wgrad_job.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/error.h"
#include "core/product_types.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

class WgradJob : public Job {
 public:
  WgradJob(PlainWgrad wgrad, std::shared_ptr<const Caller> caller, PlainCallback done)
      : wgrad_(wgrad), caller_(std::move(caller)), done_(std::move(done)) {}

  Ticket ticket() const override {
    return {.key = {this},
            .bytes = wgrad_.steps.workspace_bytes(),
            .deadline = caller_->deadline(),
            .principal = caller_->principal()};
  }

  bool abandoned() const override { return caller_->has_left(); }

  absl::StatusOr<Progress> Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    const absl::Time start = absl::Now();
    const Buffer sums = Buffer::Allocate(wgrad_.positions.count * SizeOf(dtype()));
    if (wgrad_.steps.pixels() == 0 || sums.size() == 0) {
      std::ranges::fill(sums.As<std::byte>(), std::byte{});
      total_ = sums;
      return Progress::kDone;
    }
    const PixelSteps::Step step = wgrad_.steps.From(pixels_done_);
    RETURN_IF_ERROR(Attempt(lane, [&] { return Sample(lane, step, sums); }));
    if (pixels_done_ > 0) dtype() == DType::kF64 ? AddTotal<double>(sums) : AddTotal<float>(sums);
    total_ = sums;
    pixels_done_ += step.pixels;
    if (pixels_done_ == wgrad_.steps.pixels()) return Progress::kDone;
    times_.CountStep(start);
    return Progress::kAgain;
  }

  void Finish(absl::Status status, const Ride& ride) override {
    if (!status.ok()) return done_(std::move(status));
    done_(PlainResult{std::move(total_), "sample", times_.Whole(ride)});
  }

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
  const std::shared_ptr<const Caller> caller_;
  PlainCallback done_;
  StepTimes times_;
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
