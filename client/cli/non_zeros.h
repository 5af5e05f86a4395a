#pragma once

#include "core/array.h"
#include "core/view.h"

namespace sparsewire::cli {

// The elements of `dense` that do not equal zero, as CSR. NaN is kept, and -0.0 is not.
Array NonZerosOf(View dense);

}  // namespace sparsewire::cli
