#pragma once

#include "kernels/queries.h"
#include "kernels/resident_csr.h"

namespace sparsewire::cpu {

// See Lane::TopK.
void TopK(const ResidentCsr& a, const Queries& queries);

}  // namespace sparsewire::cpu
