// Products too wide for the workspace, taken a few columns at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/ops/product/batched_product.h"

namespace sparsewire {

// The columns of a share that are on a lane at once.
struct Panel {
  Share share;  // Unless it is whole, only the layouts.
  int64_t workspace_bytes = 0;
  bool whole = true;
};

// `share` itself if it needs at most `bytes` of workspace. Otherwise as many of its columns as do,
// and at least one. It is never wider than kWidestProduct.
Panel FirstPanel(const Share& share, int64_t bytes);

// `first`, or a narrower panel if that one would keep others from the lane for too long. `entries`
// counts those of the matrices of all stages.
Panel WithinWorkOfAStep(const Share& share, Panel first, int64_t entries);

// The panels of `share`, one after another, each with the layouts of the first.
class Panels {
 public:
  Panels(Share share, Share first);

  bool done() const { return columns_done_ >= share_.x.columns(); }

  // Gives `run` the next panel. When it returns, it has written the panel's y.
  absl::Status RunNext(absl::FunctionRef<absl::Status(std::span<const Share>)> run);

 private:
  MutableView RoomFor(View view);

  const Share share_;
  Share panel_;
  std::vector<Buffer> memory_;
  MutableView x_;
  std::vector<MutableView> addends_;  // The c of each stage.
  int64_t columns_done_ = 0;
};

}  // namespace sparsewire
