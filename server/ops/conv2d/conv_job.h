#pragma once

#include <memory>

#include "server/ops/caller_job.h"
#include "server/ops/context.h"
#include "server/ops/conv2d/pixel_steps.h"
#include "server/ops/stage.h"

namespace sparsewire {

// An fprop or a dgrad that has been checked and admitted. Its result is images, row-major.
struct PlainConvolution {
  Operator filter;
  PixelSteps steps;
  Stage stage;  // With a row for each channel of the result. Its c is column-major.
  ResultAllocator allocate_y;
};

PixelCosts CostsOfConvolving(const Window& window, const Stage& stage, int64_t entries);

// A job that shares a batch with others of the same filter, geometry and dtype of images. The
// memory that it names must live until `done` runs.
std::unique_ptr<Job> NewConvolutionJob(PlainConvolution convolution,
                                       std::shared_ptr<const Caller> caller, PlainCallback done);

}  // namespace sparsewire
