#include "client/cli/complex_parts.h"

#include <vector>

namespace sparsewire::cli {

// In row-major order the parts already lie as those columns do, so only the description changes.
Array SplitParts(const Dense& complex) {
  Array parts = complex.Packed().array();
  parts.shape = {parts.rows(), 2 * parts.columns()};
  parts.values = {complex.dtype() == DType::kC64 ? DType::kF32 : DType::kF64,
                  parts.values.buffer()};
  return parts;
}

absl::StatusOr<Dense> JoinParts(const Array& parts, bool as_vector) {
  return Dense::From(
      {.shape =
           as_vector ? std::vector{parts.rows()} : std::vector{parts.rows(), parts.columns() / 2},
       .values = {parts.dtype() == DType::kF32 ? DType::kC64 : DType::kC128, parts.values.buffer()},
       .batch = parts.batch});
}

}  // namespace sparsewire::cli
