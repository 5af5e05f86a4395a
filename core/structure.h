// Where the entries of a matrix lie, summed up for a person.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical.h"

namespace sparsewire {

// The most cells on a side of a picture. Its counts then take under 10 MiB of a message.
inline constexpr int kLargestPicture = 2048;

// How a square matrix relates to its transpose. It has the first of these that holds. Values are
// compared exactly, integers as f64. NaN equals NaN, and an entry that is not stored equals 0.
enum class SymmetryClass : uint8_t {
  kSymmetric,
  kHermitian,
  kSkewSymmetric,
  kPattern,  // The mirror of each entry is stored.
  kNone,
};

// "symmetric", "hermitian", "skew_symmetric", "pattern" or "none".
const char* NameOf(SymmetryClass symmetry);

// A matrix cut into a grid of cells, as near to square as can be. Row i of a matrix of m rows lies
// in row floor(i * rows / m) of the grid, and likewise for columns. No cell is without a position.
struct Picture {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<int32_t> counts;  // The entries in each cell, row after row.
};

// A dense array is seen as its non-zeros, and a batch as its items, each below the last.
struct Structure {
  int64_t entries = 0;
  int64_t explicit_zeros = 0;
  int64_t shortest_row = 0;
  int64_t median_row = 0;  // Of an even number of rows, the lower of the two in the middle.
  int64_t longest_row = 0;
  int64_t empty_rows = 0;
  std::optional<SymmetryClass> symmetry;  // Unset for a batch, and for a matrix that is not square.
  Picture picture;
};

// Takes linear time, and four bytes a row besides the picture, which has at most `picture_size`
// cells a side. Refuses a size that is not from 1 to kLargestPicture.
absl::StatusOr<Structure> StructureOf(const Canonical& array, int picture_size);

}  // namespace sparsewire
