#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/view.h"

namespace sparsewire {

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
};

// Refuses more non-zeros than a matrix may have.
absl::Status CheckNonZeroCount(int64_t count);

// `csr` without its explicit zeros.
Array DropZeros(const Array& csr);

}  // namespace sparsewire
