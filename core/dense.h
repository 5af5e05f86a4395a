#pragma once

#include <utility>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/view.h"

namespace sparsewire {

// The layout of a dense array that has one or two extents, and as many strides or none.
Layout LayoutOf(const Array& dense);

// A dense array whose every element lies inside its memory. Immutable.
class Dense {
 public:
  // InvalidArgument starts with the name of the field at fault.
  static absl::StatusOr<Dense> From(Array unchecked);

  View view() const { return {array_.values.data(), array_.dtype(), LayoutOf(array_)}; }
  const Array& array() const { return array_; }
  bool is_vector() const { return array_.shape.size() == 1; }

 private:
  explicit Dense(Array array) : array_(std::move(array)) {}

  Array array_;
};

// An array that borrows the memory of `view`.
Array DenseView(View view);

}  // namespace sparsewire
