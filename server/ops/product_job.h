#pragma once

#include <functional>
#include <memory>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "server/ops/batched_product.h"
#include "server/ops/context.h"
#include "server/ops/panels.h"

namespace sparsewire {

// A product of one matrix and one x that has been checked and admitted.
struct PlainProduct {
  Operator a;
  Tuner* tuner = nullptr;  // Null if A is not to be tuned.
  Share share;             // y has no memory yet.
  Panel panel;
  // Called only when a lane takes the job, so that queued calls hold no result.
  std::function<Buffer(int64_t bytes)> allocate_y;
};

struct PlainResult {
  Buffer y;
  const char* kernel;
  Ride ride;
};

// A job that shares a batch with others of its operator, dtype of x and determinism. The memory of
// x and c must live until `done` runs, which it does exactly once.
std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done);

}  // namespace sparsewire
