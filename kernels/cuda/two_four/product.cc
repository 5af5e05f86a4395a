#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {

Product::Product(const Matrix& a, View x, const Epilogue& epilogue, MutableView y)
    : a(a), x(x), y(y), epilogue(epilogue) {
  const bool converts = a.dtype == DType::kI8 && y.dtype != DType::kI32;
  if (epilogue.reads_c() || epilogue.scale_per_column != nullptr ||
      epilogue.bias_per_column != nullptr) {
    affine = Affine::kByElement;
  } else if (converts || epilogue.alpha != 1 || epilogue.has_vectors()) {
    affine = Affine::kByRow;
  }
  aligned = y.layout.column_stride == 1 && y.columns() % kBlockColumns == 0 &&
            y.layout.row_stride <= kMaxExtent && y.layout.row_stride * SizeOf(y.dtype) % 16 == 0 &&
            reinterpret_cast<uintptr_t>(y.data) % 16 == 0;
}

}  // namespace sparsewire::two_four
