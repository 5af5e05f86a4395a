#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/view.h"

namespace sparsewire {

// These three take a dense array that has one or two extents, and as many strides or none.
Layout LayoutOf(const Array& dense);  // Of one item.
int64_t BatchStrideOf(const Array& dense);
int64_t ReachOf(const Array& dense);  // Of all the items.

// A dense array, or a batch of them, whose every element lies inside its memory. Immutable.
class Dense {
 public:
  // InvalidArgument starts with the name of the field at fault.
  static absl::StatusOr<Dense> From(Array unchecked);

  // The array itself, or one item of its batch.
  View view(int64_t item = 0) const;

  const Array& array() const { return array_; }
  DType dtype() const { return array_.dtype(); }
  std::optional<int64_t> batch() const { return array_.batch; }
  bool is_vector() const { return array_.shape.size() == 1; }

  // Every element of every item, with broadcasts written out.
  int64_t size() const {
    return SaturatingProduct(array_.rows(), array_.columns(), array_.items());
  }

  // Each of these shares this one's memory where strides can express the result, and else copies.
  Dense Packed() const;      // Row-major, item after item, with no strides, in memory that it owns.
  Dense Stacked() const;     // One matrix, with each item below the last.
  Dense SideBySide() const;  // One matrix, with each item to the right of the last.

  // `batch` items that are all this array, which is not a batch itself. Nothing is copied.
  absl::StatusOr<Dense> Repeated(int64_t batch) const;

 private:
  explicit Dense(Array array) : array_(std::move(array)) {}

  Array array_;
};

// An array that borrows the memory of `view`.
Array DenseView(View view);

}  // namespace sparsewire
