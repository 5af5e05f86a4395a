// From CSR to BSR in two steps, so that the size of the values is known before they are allocated.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"

namespace sparsewire {

// BSR without values: every block that holds an entry, in order. `block_shape` divides the shape.
Array FindBlocks(const CanonicalCsr& csr, const std::vector<int64_t>& block_shape);

// Gives those blocks their values, with zeros where `csr` has no entry.
absl::Status FillBlocks(const CanonicalCsr& csr, Array& blocks);

}  // namespace sparsewire
