#pragma once

#include <memory>

#include "kernels/cuda/two_four/tilings.h"
#include "kernels/kernel.h"

namespace sparsewire::two_four {

// A Kernel::build for the sparse tensor cores. wgmma declines every matrix on a GPU that lacks it.
template <Family kFamily>
std::shared_ptr<const Plan> NewPlan(Lane& lane, const ResidentCsr& a);

// See Kernel::may_take.
bool MayTake(Family family, const Window& x, DType a);

template <Family kFamily>
bool MayTake(const Window& x, DType a) {
  return MayTake(kFamily, x, a);
}

}  // namespace sparsewire::two_four
