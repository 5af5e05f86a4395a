#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire {

// What the server gives for PageRank with k, picked from all the scores.
struct BestNodes {
  // `all` is a row-major vector, or has a row for each set of seeds. It must be f32 or f64.
  static absl::StatusOr<BestNodes> Of(const Array& all, int64_t k);

  Array scores;
  Array ids;
};

}  // namespace sparsewire
