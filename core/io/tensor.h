// What binary files hold, and how it maps to arrays.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/dense.h"

namespace sparsewire {

// Row-major.
struct Tensor {
  std::vector<int64_t> shape;  // Of any rank. No extents means one element.
  Elements elements;

  static Tensor Flat(const Elements& elements) { return {{elements.size()}, elements}; }

  // A batch is the first axis.
  static Tensor Of(const Dense& dense);

  DType dtype() const { return elements.dtype(); }
};

// A scalar becomes a vector of one element, and the first of three axes is a batch.
absl::StatusOr<Array> DenseArrayOf(Tensor tensor);

}  // namespace sparsewire
