#pragma once

#include "kernels/cuda/plain/convolution.h"
#include "kernels/cuda/plain/product.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/kernel.h"

namespace sparsewire::plain {

class PlainPlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

  bool Takes(const Window& /*x*/) const override { return true; }

 private:
  void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const override {
    const ResidentCsr& a = csr();
    const Matrix matrix = {a.dtype, a.entries, a.offsets.As<int32_t>().data(),
                           a.column_indices.As<int32_t>().data(), a.values.data()};
    CudaLane::Of(lane).Launch(LaunchProduct, matrix, x, y);
    if (!epilogue.is_identity()) lane.Map(y, epilogue, y);
  }

  void Convolve(Lane& lane, const Window& x, const Epilogue& epilogue,
                MutableView y) const override {
    CudaLane::Of(lane).Launch(LaunchConvolution, csr(), x, epilogue, y);
  }
};

}  // namespace sparsewire::plain
