#pragma once

#include <cstdint>
#include <span>

#include "core/epilogue.h"
#include "core/view.h"
#include "kernels/lane.h"

namespace sparsewire {

// One caller's columns of a product, all in host memory. y is row-major.
struct Share {
  View x;
  Epilogue epilogue;
  MutableView y;
  // Its epilogue is never fused, since a kernel may round it otherwise than Map does.
  bool deterministic = false;
};

// The most workspace that a share adds to a batch, beside what the kernel itself takes.
int64_t WorkspaceBytes(const Share& share);

// Enqueues one pass over the matrix for shares whose x have one dtype: pack, multiply, scatter.
void EnqueueBatchedProduct(Lane& lane, const Plan& plan, std::span<const Share> shares);

int64_t WidthOf(std::span<const Share> shares);

}  // namespace sparsewire
