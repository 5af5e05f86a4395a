#pragma once

#include <memory>
#include <vector>

#include "server/ops/caller_job.h"
#include "server/ops/context.h"
#include "server/ops/product/batched_product.h"
#include "server/ops/product/panels.h"

namespace sparsewire {

// Products of one x by one matrix after another, which have been checked and admitted.
struct PlainProduct {
  // One for each stage of the share. With none, its one stage is applied to x itself.
  std::vector<Operator> operators;
  Tuner* tuner = nullptr;  // Null if they are not to be tuned.
  Share share;             // y has no memory yet.
  Panel panel;
  ResultAllocator allocate_y;
};

// A job that shares a batch with others of the same operators, dtype of each one's x, and
// determinism. The memory that the share names must live until `done` runs, which it does exactly
// once.
std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   PlainCallback done);

}  // namespace sparsewire
