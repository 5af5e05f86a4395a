#pragma once

#include <memory>

#include "server/ops/caller.h"
#include "server/ops/caller_job.h"
#include "server/ops/conv2d/pixel_steps.h"

namespace sparsewire {

// A wgrad that has been checked and admitted. Its result is a sum for each position, unrounded.
struct PlainWgrad {
  Positions positions;  // In host memory.
  PixelSteps steps;
  View dy;  // Row-major, with a row for each pixel.
};

PixelCosts CostsOfWgrad(const Window& window, const Positions& positions);

// A job that runs alone, since its sums are over its own images. The memory that it names must live
// until `done` runs.
std::unique_ptr<Job> NewWgradJob(PlainWgrad wgrad, std::shared_ptr<const Caller> caller,
                                 PlainCallback done);

}  // namespace sparsewire
