#include "kernels/reference/reference_kernel.h"

#include "core/product_types.h"
#include "kernels/positions.h"

namespace sparsewire {
namespace {

template <typename A, typename X>
void Multiply(const ResidentCsr& a, View x, const Epilogue& epilogue, MutableView y) {
  const auto offsets = a.offsets.As<const int32_t>();
  const auto columns = a.column_indices.As<const int32_t>();
  const auto values = a.values.As<const A>();
  for (int64_t i = 0; i < y.rows(); ++i) {
    for (int64_t j = 0; j < y.columns(); ++j) {
      Wide<A> sum = {};
      for (int32_t entry = offsets[i]; entry < offsets[i + 1]; ++entry) {
        sum = AddProduct(sum, values[entry], x.At<X>(columns[entry], j));
      }
      y.At<Sum<A>>(i, j) = epilogue.Apply<Sum<A>>(Cast<Sum<A>>(sum), i, j);
    }
  }
}

template <typename A, typename X>
Sum<X> SumOfTaps(const ResidentCsr& a, const Window& x, int32_t channel, Pixel pixel) {
  const Positions positions = Positions::Of(a);
  const int32_t group = channel / x.block_rows;
  Wide<A> sum = {};
  for (int32_t tap = 0; tap < x.taps(); ++tap) {
    const int32_t source = x.Source(pixel, tap);
    if (source < 0) continue;
    const Window::Block block = x.BlockOf(group, tap);
    const int32_t row = block.row + channel % x.block_rows;
    const int64_t end = positions.Find(row, block.column + x.block_columns);
    for (int64_t entry = positions.Find(row, block.column); entry < end; ++entry) {
      sum = AddProduct(sum, a.values.As<const A>()[entry],
                       x.Channels<X>(source, group)[positions.columns[entry] - block.column]);
    }
  }
  return Cast<Sum<X>>(sum);
}

class ReferencePlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

  bool Takes(const Window& /*x*/) const override { return true; }

 private:
  void Enqueue(Lane& /*lane*/, View x, const Epilogue& epilogue, MutableView y) const override {
    VisitProductTypes(csr().dtype, x.dtype,
                      [&]<typename A, typename X>(A, X) { Multiply<A, X>(csr(), x, epilogue, y); });
  }

  void Convolve(Lane& /*lane*/, const Window& x, const Epilogue& epilogue,
                MutableView y) const override {
    VisitWindowTypes(csr().dtype, x.images.dtype, [&]<typename A, typename X>(A, X) {
      for (int32_t j = 0; j < y.columns(); ++j) {
        for (int32_t i = 0; i < y.rows(); ++i) {
          StoreResult<X>(SumOfTaps<A, X>(csr(), x, i, x.PixelOf(j)), epilogue, y, i, j);
        }
      }
    });
  }
};

}  // namespace

constinit const Kernel kReferenceKernel = {
    .name = "reference", .deterministic = true, .convolves = true, .build = NewPlan<ReferencePlan>};

}  // namespace sparsewire
