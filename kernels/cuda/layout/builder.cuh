#pragma once

#include "kernels/cuda/layout/builder.h"
#include "kernels/cuda/runtime/for_each.cuh"
#include "kernels/cuda/runtime/warp.cuh"

namespace sparsewire {

template <typename Body>
void Builder::ForEach(int64_t count, Body body) {
  if (ok()) Check(sparsewire::ForEach(count, stream(), body));
}

template <typename Body>
struct ByWarp {
  Body body;
  __device__ void operator()(int64_t index) { body(index / kWarpSize, LaneIndex()); }
};

template <typename Body>
void Builder::ForEachWarp(int64_t count, Body body) {
  ForEach(count * kWarpSize, ByWarp<Body>{body});
}

}  // namespace sparsewire
