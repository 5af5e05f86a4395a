#pragma once

#include "kernels/cuda/plain/product.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/kernel.h"

namespace sparsewire::plain {

class VectorPlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

 private:
  void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const override {
    const ResidentCsr& a = csr();
    const Matrix matrix = {a.dtype, a.entries, a.offsets.As<int32_t>().data(),
                           a.column_indices.As<int32_t>().data(), a.values.data()};
    CudaLane::Of(lane).Launch(LaunchProduct, matrix, x, y);
    if (!epilogue.is_identity()) lane.Map(y, epilogue, y);
  }
};

}  // namespace sparsewire::plain
