#pragma once

#include <string>

#include "core/two_four_codes.h"
#include "core/view.h"
#include "tests/bench/kernels/measure.h"

namespace sparsewire::bench {

// Times the packing of a row-major matrix into the cutlass layout, with the sums for its report,
// from the back end's memory to the same. The result must be the host's, bit for bit.
Measurement MeasureCompression(const Rig& rig, std::string work, View dense, Pruning pruning);

}  // namespace sparsewire::bench
