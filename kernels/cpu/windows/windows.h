// Products with a window, on all cores.
#pragma once

#include "kernels/lane.h"

namespace sparsewire::cpu {

// See Lane::Product.
void Convolve(const ResidentCsr& a, const Window& x, const Epilogue& epilogue, MutableView y);

// See Lane::Sample.
void Sample(Lane& lane, const Positions& positions, View dy, const Window& x, MutableView sums);

}  // namespace sparsewire::cpu
