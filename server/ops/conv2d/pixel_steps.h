// Convolutions too large for one step on a lane, taken a few pixels at a time.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/backend.h"

namespace sparsewire {

// What a convolution takes on a lane.
struct PixelCosts {
  int64_t fixed_bytes = 0;
  int64_t image_bytes = 0;  // For each image that a window is on.
  int64_t pixel_bytes = 0;  // For each column of the window.
  int64_t entries = 0;      // That each column meets.
};

// A step has whole images or else a part of one, which is then on the lane whole.
class PixelSteps {
 public:
  // In entries. About a second of two cores, after which others have their turns on the lane.
  static constexpr int64_t kMostWork = int64_t{1} << 34;

  struct Step {
    int64_t first_pixel;
    int64_t pixels;
    Window window;  // On the images that those pixels meet.
  };

  // For the whole of `window`, whose images need not be there yet. kTooLarge if one pixel would
  // take too long, or the workspace has no room for one image and as much again.
  static absl::StatusOr<PixelSteps> Create(const Window& window, const PixelCosts& costs,
                                           Backend& backend);

  const Window& window() const { return window_; }
  int64_t images() const { return window_.images.rows() / window_.sources_per_image(); }
  int64_t pixels() const { return images() * window_.pixels_per_image(); }
  int64_t workspace_bytes() const { return BytesOf(pace_); }
  int64_t work() const { return WorkOf(pace_); }
  bool whole() const { return pace_ == pixels(); }

  // They are in host memory.
  void SetImages(View images) { window_.images = images; }

  // The step that starts where the one before it ended.
  Step From(int64_t first_pixel) const;

 private:
  PixelSteps(const Window& window, const PixelCosts& costs) : window_(window), costs_(costs) {}

  int64_t WorkOf(int64_t pixels) const;
  int64_t BytesOf(int64_t pixels) const;

  Window window_;
  PixelCosts costs_;
  int64_t pace_ = 0;
};

}  // namespace sparsewire
