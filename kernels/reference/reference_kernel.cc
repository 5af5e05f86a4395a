#include "kernels/reference/reference_kernel.h"

namespace sparsewire {
namespace {

template <typename T>
void Multiply(const ResidentCsr& a, View x, const Epilogue& epilogue, MutableView y) {
  const auto offsets = a.offsets.As<const int32_t>();
  const auto columns = a.column_indices.As<const int32_t>();
  const auto values = a.values.As<const T>();
  for (int64_t i = 0; i < y.rows(); ++i) {
    for (int64_t j = 0; j < y.columns(); ++j) {
      Wide<T> sum = 0;
      for (int32_t entry = offsets[i]; entry < offsets[i + 1]; ++entry) {
        sum += Wide<T>(values[entry]) * x.At<T>(columns[entry], j);
      }
      y.At<T>(i, j) = epilogue.Apply(static_cast<T>(sum), i, j);
    }
  }
}

class ReferencePlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

 private:
  void Enqueue(Lane& /*lane*/, View x, const Epilogue& epilogue, MutableView y) const override {
    VisitValueType(y.dtype, [&]<typename T>(T) { Multiply<T>(csr(), x, epilogue, y); });
  }
};

}  // namespace

constinit const Kernel kReferenceKernel = {.name = "reference", .build = NewPlan<ReferencePlan>};

}  // namespace sparsewire
