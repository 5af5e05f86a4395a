#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/epilogue.h"
#include "core/product_types.h"
#include "core/view.h"
#include "kernels/lane.h"
#include "server/ops/stage.h"

namespace sparsewire {

// One caller's columns of some products, each of the result of the last. All is in host memory, and
// y is row-major or column-major.
struct Share {
  View x;
  std::vector<Stage> stages;
  MutableView y;
  // Its epilogues are never fused, since a kernel may round them otherwise than Map does.
  bool deterministic = false;
};

// The most workspace that a share adds to a batch, beside what the kernels themselves take.
int64_t WorkspaceBytes(const Share& share);

// Enqueues one pass over each matrix: pack, multiply by each plan in turn, scatter. The shares
// agree in the dtype of x and of each result but the last. A product with no rows needs no plan.
void EnqueueBatchedProduct(Lane& lane, std::span<const Plan* const> plans,
                           std::span<const Share> shares);

// Enqueues the one stage of a share, with x itself for P.
void EnqueueElementwise(Lane& lane, const Share& share);

// The shares of a batch as one, for when they are so small that a copy to or from the back end for
// each would take longer than all else.
class MergedShares {
 public:
  // Nothing unless each is small and one epilogue serves them all. They must outlive the result.
  static std::optional<MergedShares> Of(std::span<const Share> shares,
                                        absl::FunctionRef<Buffer(int64_t bytes)> allocate);

  std::span<const Share> shares() const { return {&merged_, 1}; }

  // Once the lane has finished, gives each share its columns of y.
  void Scatter() const;

 private:
  std::span<const Share> apart_;
  Share merged_;
  Buffer x_;
  Buffer y_;
};

int64_t WidthOf(std::span<const Share> shares);

}  // namespace sparsewire
