// Other ways to make one matrix of the items of a batch, given them stacked, each below the last.
#pragma once

#include "absl/status/statusor.h"
#include "core/canonical.h"

namespace sparsewire {

// Each refuses a result with more columns than a matrix may have.
absl::StatusOr<CanonicalCsr> BlockDiagonal(const CanonicalCsr& stacked, const Outline& outline);
absl::StatusOr<CanonicalCsr> SideBySide(const CanonicalCsr& stacked, const Outline& outline);

}  // namespace sparsewire
