#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/recoder.h"

namespace sparsewire {

// A CSR matrix whose offsets rise, whose columns are in range, and whose rows are sorted and free
// of duplicates. Explicit zeros are kept. Indices have 32 bits. Immutable and cheap to copy, so it
// may be shared between threads.
class CanonicalCsr {
 public:
  // Takes any format: of a dense array its non-zeros, and of a batch its items, each below the
  // last. Sorts as needed, and adds duplicates in input order in a wide type, rounding once. Shares
  // the parts of `unchecked` that are canonical already, unless they are borrowed. InvalidArgument
  // starts with the name of the field at fault, and names the first bad position.
  static absl::StatusOr<CanonicalCsr> From(const Array& unchecked,
                                           const Recoder& recoder = Recoder::Host());

  // Those of From's checks that read no element.
  static absl::Status CheckOutline(const Array& array);

  // The most memory that From allocates for an array that has passed CheckOutline.
  static int64_t BytesToBuild(const Array& outlined);

  int64_t rows() const { return array_.shape[0]; }
  int64_t columns() const { return array_.shape[1]; }
  MatrixShape shape() const { return array_.matrix(); }
  int64_t entries() const { return array_.values.size(); }
  DType dtype() const { return array_.dtype(); }
  int64_t bytes() const {
    return array_.offsets.bytes() + array_.column_indices.bytes() + array_.values.bytes();
  }

  std::span<const int32_t> offsets() const { return array_.offsets.As<int32_t>(); }
  std::span<const int32_t> column_indices() const { return array_.column_indices.As<int32_t>(); }
  const Elements& values() const { return array_.values; }

  // Owns its memory.
  const Array& array() const { return array_; }

  CanonicalCsr Transposed() const;

 private:
  explicit CanonicalCsr(Array array) : array_(std::move(array)) {}

  Array array_;
};

}  // namespace sparsewire
