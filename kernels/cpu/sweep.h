#pragma once

#include "kernels/iteration/sweep.h"

namespace sparsewire::cpu {

// See Lane::Run. The sums do not depend on how many threads there are.
void RunSweep(SweepPass pass, const Sweep& sweep);

}  // namespace sparsewire::cpu
