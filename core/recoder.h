#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/view.h"

namespace sparsewire {

// The parts of a 2:4 or 1:2 matrix, in memory that they own, and what packing them found.
struct PackedParts {
  Elements values;
  Elements meta;  // i8.
  Loss loss;
  // The first group with too many non-zeros, as row * groups_per_row() + group, under any pruning.
  std::optional<int64_t> first_overfull;
};

// The steps of a conversion that a GPU can take over. This class does them on the host, on all
// cores. CSR, in and out, is one matrix with 32-bit indices that are in range, in memory that it
// owns.
class Recoder {
 public:
  virtual ~Recoder() = default;

  static const Recoder& Host();

  // The elements of a row-major matrix that are not zero, as canonical CSR.
  virtual absl::StatusOr<Array> FromDense(View dense) const;

  // The row-major elements of a matrix without duplicates.
  virtual absl::StatusOr<Elements> ToDense(const Array& csr) const;

  // A stable sort by column: the result's rows are in order, and duplicates keep theirs.
  virtual absl::StatusOr<Array> Transpose(const Array& csr) const;

  // Packs a row-major matrix with the codes of ChooseCode. `grouping` has its shape and dtype, has
  // passed CheckGrouping, and is not in the dense layout. An overfull group is no error here.
  virtual absl::StatusOr<PackedParts> Pack(View dense, const Grouping& grouping,
                                           Pruning pruning) const;

  // The row-major elements of a 2:4 or 1:2 array that has passed CheckOutline, whose codes are
  // legal, and which is not in the dense layout. Its parts may be borrowed.
  virtual absl::StatusOr<Elements> Unpack(const Array& packed) const;
};

// Refuses more non-zeros than a matrix may have.
absl::Status CheckNonZeroCount(int64_t count);

// `csr` without its explicit zeros.
Array DropZeros(const Array& csr);

}  // namespace sparsewire
