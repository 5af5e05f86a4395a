#pragma once

#include "absl/status/statusor.h"
#include "core/canonical.h"

namespace sparsewire {

// A dense vector becomes a row. The transpose of a 2:4 or 1:2 matrix has no such pattern, and is
// dense. A batch is refused.
absl::StatusOr<Canonical> Transposed(const Canonical& matrix);

}  // namespace sparsewire
