#include "kernels/reference/reference_kernel.h"

#include "core/product_types.h"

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

class ReferencePlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

 private:
  void Enqueue(Lane& /*lane*/, View x, const Epilogue& epilogue, MutableView y) const override {
    VisitProductTypes(csr().dtype, x.dtype,
                      [&]<typename A, typename X>(A, X) { Multiply<A, X>(csr(), x, epilogue, y); });
  }
};

}  // namespace

constinit const Kernel kReferenceKernel = {
    .name = "reference", .deterministic = true, .build = NewPlan<ReferencePlan>};

}  // namespace sparsewire
