// Whole matrices from the one triangle that a file stores.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/io/triplets.h"

namespace sparsewire {

enum class Symmetry : uint8_t { kGeneral, kSymmetric, kSkew, kHermitian };

// Appends to the first `count` entries the mirror image of each one off the diagonal, for which
// there must be room, and returns the new count. They may lie in either triangle, but a position
// that is given in both is refused: the file could mean either or the sum.
absl::StatusOr<int64_t> MirrorSparse(const Triplets& entries, int64_t count, Symmetry symmetry);

// How many elements a dense matrix stores: all, its lower triangle, or that without the diagonal.
int64_t StoredElements(MatrixShape shape, Symmetry symmetry);

// Every element, column after column, from the stored ones in that same order.
Elements MirrorDense(int64_t rows, const Elements& stored, Symmetry symmetry);

}  // namespace sparsewire
