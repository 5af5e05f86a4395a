#include "server/ops/pixel_steps.h"

#include <algorithm>

#include "core/error.h"
#include "server/ops/panels.h"

namespace sparsewire {
namespace {

// About a second of two cores. Between steps, others have their turns on the lane.
constexpr int64_t kMostWorkOfAStep = int64_t{1} << 34;

// Kernels look up where each row of each block starts, at about the price of this many entries.
constexpr int64_t kWorkOfALookUp = 8;

// A lane rounds each matrix up to 16 bytes.
constexpr int64_t kRoundingBytes = 64;

}  // namespace

absl::StatusOr<PixelSteps> PixelSteps::Create(const Window& window, const PixelCosts& costs,
                                              Backend& backend) {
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
  const int64_t bytes = std::max(least, PanelBytes(backend));
  const int64_t work = SaturatingSum(
      costs.entries,
      SaturatingProduct(kWorkOfALookUp, window.taps(), window.groups, window.block_rows));
  PixelSteps steps(window, costs);
  const int64_t each = window.pixels_per_image();
  int64_t& pace = steps.pace_;
  pace = steps.pixels();
  while (pace > 1 &&
         (steps.BytesOf(pace) > bytes || SaturatingProduct(pace, work) > kMostWorkOfAStep)) {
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

int64_t PixelSteps::BytesOf(int64_t pixels) const {
  return SaturatingSum(
      kRoundingBytes, costs_.fixed_bytes, SaturatingProduct(pixels, costs_.pixel_bytes),
      SaturatingProduct(DivideUp(pixels, window_.pixels_per_image()), costs_.image_bytes));
}

}  // namespace sparsewire
