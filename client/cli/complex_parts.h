// What lets a real matrix multiply a complex array. Every complex array here is c64 or c128.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/dense.h"
#include "core/epilogue.h"

namespace sparsewire::cli {

// A real array with two columns for each one: its real part, and then its imaginary part.
Array SplitParts(const Dense& complex);

// The inverse, for a row-major array of f32 or f64 that owns its memory.
absl::StatusOr<Dense> JoinParts(const Array& parts, bool as_vector);

// alpha p + beta c, rounded as the server would. If c is not a batch, every item shares it.
absl::StatusOr<Array> ScaleAndAdd(Scalar alpha, const Dense& p, Scalar beta,
                                  const std::optional<Dense>& c);

}  // namespace sparsewire::cli
