#include "server/ops/conv2d/pixel_steps.h"

#include <algorithm>

#include "core/error.h"
#include "server/ops/context.h"

namespace sparsewire {
namespace {

// Kernels visit each tap of each group, and look up where each of its rows starts, whether or not
// it has entries. These are the prices, in entries.
constexpr int64_t kWorkOfATap = 64;
constexpr int64_t kWorkOfALookUp = 8;

// No step is shorter than a pixel, whose taps one thread goes through.
constexpr int64_t kMostTaps = 1 << 16;
constexpr int64_t kMostLookUps = 1 << 24;

// A lane rounds each matrix up to 16 bytes.
constexpr int64_t kRoundingBytes = 64;

int64_t LookUps(const Window& window) {
  return SaturatingProduct(window.taps(), window.groups, window.block_rows);
}

absl::Status CheckTaps(const Window& window) {
  if (window.taps() == 1 || (window.taps() <= kMostTaps && LookUps(window) <= kMostLookUps)) {
    return absl::OkStatus();
  }
  return Error(reason::kTooLarge, "the filter has ", window.height.taps, " x ", window.width.taps,
               " taps for each of ", window.groups * window.block_rows,
               " channels, but may have at most ", kMostTaps, ", and ", kMostLookUps,
               " for all the channels together");
}

}  // namespace

absl::StatusOr<PixelSteps> PixelSteps::Create(const Window& window, const PixelCosts& costs,
                                              Backend& backend) {
  RETURN_IF_ERROR(CheckTaps(window));
  // An image is uploaded for each of its parts, so there must be room for parts as large.
  const int64_t least =
      SaturatingSum(kRoundingBytes, costs.fixed_bytes, costs.image_bytes,
                    std::min(std::max(costs.image_bytes, costs.pixel_bytes),
                             SaturatingProduct(costs.pixel_bytes, window.pixels_per_image())));
  if (const int64_t limit = backend.budgets().workspace.limit(); least > limit) {
    return Error(reason::kTooLarge, "one image of ", window.height.sources, " x ",
                 window.width.sources, " x ", window.images.columns(), " needs ", least,
                 " bytes of workspace, but the server has ", limit);
  }
  const int64_t bytes = std::max(least, StepBytes(backend));
  PixelSteps steps(window, costs);
  const int64_t each = window.pixels_per_image();
  int64_t& pace = steps.pace_;
  pace = steps.pixels();
  while (pace > 1 && (steps.BytesOf(pace) > bytes || steps.WorkOf(pace) > kMostWork)) {
    pace = pace > each ? DivideUp(pace / each, 2) * each : DivideUp(pace, 2);
  }
  return steps;
}

PixelSteps::Step PixelSteps::From(int64_t first_pixel) const {
  const int64_t each = window_.pixels_per_image();
  const int64_t within = first_pixel % each;
  const int64_t count = std::min(pace_, pace_ < each ? each - within : pixels() - first_pixel);
  Window window = window_;
  window.images = window_.images.Rows(first_pixel / each * window_.sources_per_image(),
                                      DivideUp(count, each) * window_.sources_per_image());
  window.first_pixel = static_cast<int32_t>(within);
  return {first_pixel, count, window};
}

int64_t PixelSteps::WorkOf(int64_t pixels) const {
  const int64_t taps = int64_t{window_.taps()} * window_.groups;
  return SaturatingProduct(pixels,
                           costs_.entries + kWorkOfATap * taps + kWorkOfALookUp * LookUps(window_));
}

int64_t PixelSteps::BytesOf(int64_t pixels) const {
  return SaturatingSum(
      kRoundingBytes, costs_.fixed_bytes, SaturatingProduct(pixels, costs_.pixel_bytes),
      SaturatingProduct(DivideUp(pixels, window_.pixels_per_image()), costs_.image_bytes));
}

}  // namespace sparsewire
