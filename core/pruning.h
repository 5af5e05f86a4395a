#pragma once

#include <cstdint>
#include <optional>

#include "core/canonical.h"

namespace sparsewire {

struct Pruned {
  Canonical array;
  Loss loss;  // For f64 and c128, both sums of squares are scaled, so that they stay in range.
};

// Drops each value whose magnitude is at most `threshold`, and then all but the `top_n` largest of
// each row. NaN is the largest, and ties go to the lower column. A dense array gets zeros in their
// place; any other becomes CSR with no explicit zeros.
Pruned Prune(const Canonical& source, std::optional<double> threshold,
             std::optional<int64_t> top_n);

}  // namespace sparsewire
