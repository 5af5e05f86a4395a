#pragma once

#include "kernels/cuda/layout/cuts.h"
#include "kernels/cuda/layout/values.h"

namespace sparsewire {

// What the Matrix of every family starts with. Its pointers are all to device memory.
struct LaidOut {
  Coding values;
  Cuts cuts;
  bool omits_empty_rows = false;  // Then all of y is first written as if every row were empty.
};

}  // namespace sparsewire
