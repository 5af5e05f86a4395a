#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "tests/bench/kernels/random.h"

namespace sparsewire::bench {

// Where the entries of a matrix are, as in canonical CSR. Cheap to copy.
struct Pattern {
  int64_t rows = 0;
  int64_t columns = 0;
  Elements offsets;
  Elements column_indices;

  static absl::StatusOr<Pattern> Of(const Array& unchecked);

  int64_t entries() const { return column_indices.size(); }

  // As many copies along the diagonal as stay within both limits, and at least one. This pattern
  // has entries.
  Pattern Repeated(int64_t most_entries, int64_t longest_side) const;

  // The matrix shares the indices.
  absl::StatusOr<CanonicalCsr> WithRandomValues(DType dtype, Values values = Values::kAny) const;
};

}  // namespace sparsewire::bench
