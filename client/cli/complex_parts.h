// What lets a real matrix multiply a complex array. Every complex array here is c64 or c128.
#pragma once

#include "absl/status/statusor.h"
#include "core/dense.h"

namespace sparsewire::cli {

// A real array with two columns for each one: its real part, and then its imaginary part.
Array SplitParts(const Dense& complex);

// The inverse, for a row-major array of f32 or f64 that owns its memory.
absl::StatusOr<Dense> JoinParts(const Array& parts, bool as_vector);

}  // namespace sparsewire::cli
