// Whole matrices from the one triangle that a file stores.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire {

enum class Symmetry : uint8_t { kGeneral, kSymmetric, kSkew };

// COO entries with 32-bit indices, in memory that can still be written.
struct Triplets {
  // Room for `count` entries and, unless the matrix is general, for their mirror images.
  Triplets(DType dtype, int64_t count, Symmetry symmetry);

  DType dtype;
  int64_t count;
  Buffer rows;
  Buffer columns;
  Buffer values;
};

// The entries, followed by the mirror image of each one off the diagonal. They may lie in either
// triangle, but a position that is given in both is refused: the file could mean either or the sum.
absl::StatusOr<Array> MirrorSparse(int64_t rows, int64_t columns, Triplets stored,
                                   Symmetry symmetry);

// How many elements a dense matrix stores: all, its lower triangle, or that without the diagonal.
int64_t StoredElements(int64_t rows, int64_t columns, Symmetry symmetry);

// Every element, column after column, from the stored ones in that same order.
Elements MirrorDense(int64_t rows, const Elements& stored, Symmetry symmetry);

}  // namespace sparsewire
