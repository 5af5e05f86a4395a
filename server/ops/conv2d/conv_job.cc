#include "server/ops/conv2d/conv_job.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/error.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

// What one caller has in one step, in host memory.
struct Part {
  Window x;
  Stage stage;
  MutableView y;
};

// One product, on the images of all the parts, whose stages are alike.
void Enqueue(Lane& lane, const Plan& plan, std::span<const Part> parts) {
  const Part& any = parts[0];
  int64_t sources = 0;
  int64_t pixels = 0;
  for (const Part& part : parts) {
    sources += part.x.images.rows();
    pixels += part.y.columns();
  }
  const WorkspaceMatrix images =
      lane.Allocate(any.x.images.dtype, Layout::RowMajor(sources, any.x.images.columns()));
  const WorkspaceMatrix y = lane.Allocate(any.y.dtype, Layout::ColumnMajor(any.y.rows(), pixels));
  if (!lane.ok()) return;
  for (std::byte* to = images.view.data; const Part& part : parts) {
    lane.Copy(part.x.images.data, to, part.x.images.bytes());
    to += part.x.images.bytes();
  }
  Window x = any.x;
  x.images = images.view;
  lane.Product(plan, x, UploadedEpilogue(lane, any.stage, pixels).epilogue, y.view);
  for (const std::byte* from = y.view.data; const Part& part : parts) {
    lane.Copy(from, part.y.data, part.y.bytes());
    from += part.y.bytes();
  }
}

// All that two windows must agree in, to be one.
std::string GeometryOf(const Window& x) {
  const auto along = [](const WindowAxis& axis) {
    return absl::StrJoin(
        {axis.sources, axis.pixels, axis.taps, axis.stride, axis.origin, axis.step}, " ");
  };
  return absl::StrCat(along(x.height), " ", along(x.width), " ", x.groups, " ",
                      NameOf(x.images.dtype));
}

class ConvolutionJob : public CallerJob {
 public:
  ConvolutionJob(PlainConvolution convolution, std::shared_ptr<const Caller> caller,
                 PlainCallback done)
      : CallerJob(std::move(caller), std::move(done)), convolution_(std::move(convolution)) {}

  Ticket Needs() const override {
    // An image counts as a column of a batch. A large one counts as several, so that a
    // batch has no more work than a step may, and its pixels can be counted in 32 bits.
    constexpr int64_t kWorkOfAColumn = PixelSteps::kMostWork / kBatchWidth;
    constexpr int64_t kPixelsOfAColumn = 1 << 22;
    const PixelSteps& steps = convolution_.steps;
    const int64_t most = std::max(steps.pixels(), steps.window().images.rows());
    const BatchKey shared = {.subject = &convolution_.filter.planner(),
                             .detail = GeometryOf(steps.window())};
    return {.key = steps.whole() && steps.pixels() > 0 ? shared : BatchKey{this},
            .width = std::max(
                {steps.images(), most / kPixelsOfAColumn, DivideUp(steps.work(), kWorkOfAColumn)}),
            .bytes = steps.workspace_bytes()};
  }

  absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> batch) override {
    if (convolution_.steps.pixels() == 0) return StepOutcome::kDone;
    std::vector<Part> parts;
    parts.reserve(batch.size());
    for (Job* job : batch) parts.push_back(static_cast<ConvolutionJob*>(job)->NextPart());
    RETURN_IF_ERROR(
        convolution_.filter.planner().residency().Run(lane, [&] { return Convolve(lane, parts); }));
    for (Job* job : batch) static_cast<ConvolutionJob*>(job)->kernel_ = kernel_;
    if (pixels_taken_ == convolution_.steps.pixels()) return StepOutcome::kDone;
    return StepOutcome::kAgain;
  }

  PlainResult TakeResult() override { return {std::move(y_), kernel_}; }

 private:
  Part NextPart() {
    Stage stage = convolution_.stage;
    MutableView y(nullptr, stage.dtype,
                  Layout::ColumnMajor(stage.rows, convolution_.steps.pixels()));
    if (pixels_taken_ == 0) y_ = convolution_.allocate_y(y.bytes());
    y.data = y_.data();
    const auto [first, count, window] = convolution_.steps.From(pixels_taken_);
    pixels_taken_ += count;
    stage.epilogue = stage.epilogue.Columns(first, count, stage.working());
    return {window, stage, y.Columns(first, count)};
  }

  // Callers with epilogues of their own get a product each, so that no sums go through workspace.
  absl::Status Convolve(Lane& lane, std::span<const Part> parts) {
    ASSIGN_OR_RETURN(const Choice choice,
                     convolution_.filter.planner().ChooseForWindow(lane, parts[0].x));
    kernel_ = choice.kernel->name;
    return Attempt(lane, [&] {
      for (std::span<const Part> left = parts; !left.empty();) {
        const auto end = std::ranges::find_if(left.subspan(1), [&](const Part& part) {
          return !AreAlike(left[0].stage, part.stage);
        });
        Enqueue(lane, *choice.plan, {left.begin(), end});
        left = {end, left.end()};
      }
      return lane.Wait();
    });
  }

  const PlainConvolution convolution_;
  int64_t pixels_taken_ = 0;
  Buffer y_;
  const char* kernel_ = "";
};

}  // namespace

PixelCosts CostsOfConvolving(const Window& window, const Stage& stage, int64_t entries) {
  // As if the epilogue had all four of its vectors.
  const int64_t vectors = 2 * SizeOf(stage.working());
  const int64_t results = stage.epilogue.reads_c() ? 2 : 1;
  return {.fixed_bytes = stage.rows * vectors,
          .image_bytes = SaturatingProduct(window.sources_per_image(), window.images.columns(),
                                           SizeOf(window.images.dtype)),
          .pixel_bytes = results * stage.rows * SizeOf(stage.dtype) + vectors,
          .entries = entries};
}

std::unique_ptr<Job> NewConvolutionJob(PlainConvolution convolution,
                                       std::shared_ptr<const Caller> caller, PlainCallback done) {
  return std::make_unique<ConvolutionJob>(std::move(convolution), std::move(caller),
                                          std::move(done));
}

}  // namespace sparsewire
