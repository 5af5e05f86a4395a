#pragma once

#include <vector>

#include "core/array.h"

namespace sparsewire {

// Small valid arrays in every format, layout and dtype, alone and in batches, with and without
// padding and strides.
std::vector<Array> SampleArrays();

}  // namespace sparsewire
