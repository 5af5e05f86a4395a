#include "core/io/tensor.h"

#include <utility>

#include "core/error.h"

namespace sparsewire {

Tensor Tensor::Of(const Dense& dense) {
  Tensor tensor = {dense.array().shape, dense.Packed().array().values};
  if (dense.batch()) tensor.shape.insert(tensor.shape.begin(), *dense.batch());
  return tensor;
}

absl::StatusOr<Array> DenseArrayOf(Tensor tensor) {
  const std::vector<int64_t>& shape = tensor.shape;
  Array array = {.shape = shape, .values = std::move(tensor.elements)};
  if (shape.size() > 3) {
    return Error(reason::kInvalidFile, "the array has ", shape.size(),
                 " extents, but a vector has 1, a matrix 2 and a batch 3");
  }
  if (shape.empty()) array.shape = {1};
  if (shape.size() == 3) {
    array.batch = shape[0];
    array.shape = {shape[1], shape[2]};
  }
  return array;
}

}  // namespace sparsewire
