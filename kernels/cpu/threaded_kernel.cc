#include "kernels/cpu/threaded_kernel.h"

#include "kernels/cpu/portions.h"
#include "kernels/cpu/windows/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/threaded_kernel.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {
namespace {

// Separate sums let additions overlap.
constexpr int kSums = 4;

template <typename Operands>
HWY_INLINE typename Operands::Sums SumOfRow(const int32_t* columns,
                                            const typename Operands::A* values, int64_t entry,
                                            int64_t end, const Operands& strip) {
  typename Operands::Sums sums[kSums];
  SetToZero(sums);
  for (; entry + kSums <= end; entry += kSums) {
    ReadAhead(columns + entry);
    ReadAhead(values + entry);
    SPARSEWIRE_UNROLL
    for (int k = 0; k < kSums; ++k) {
      sums[k].AddMultiple(values[entry + k], strip.XRow(columns[entry + k]));
    }
  }
  for (; entry < end; ++entry) sums[0].AddMultiple(values[entry], strip.XRow(columns[entry]));
  SPARSEWIRE_UNROLL
  for (int k = kSums - 1; k > 0; --k) sums[k - 1] += sums[k];
  sums[0].UnifyNans();
  return sums[0];
}

// Finishes each row before the next, so that wide operands are read and written in order.
template <typename Operands>
HWY_NOINLINE void MultiplyRows(const ResidentCsr& a, const Portion portion,
                               const Operands operands) {
  const int32_t* ends = &a.offsets.As<const int32_t>()[portion.first_row + 1];
  const int32_t* columns = a.column_indices.As<const int32_t>().data();
  const auto* values = a.values.As<const typename Operands::A>().data();
  for (int64_t row = 0, start = portion.first_entry; row < portion.rows; start = ends[row++]) {
    const int64_t end = std::min(ends[row], portion.end_entry);
    int64_t first = 0;
    do {
      const Operands strip = operands.StripAt(first);
      SumOfRow(columns, values, start, end, strip).Store(strip.SumsRow(row));
      first += Operands::kWidth;
    } while (!Operands::kVector && first < operands.columns);
  }
}

void MultiplyCsr(const ResidentCsr& a, const Portion& portion, View x, MutableView sums) {
  VisitOperands(a.dtype, x, sums, [&](auto operands) { MultiplyRows(a, portion, operands); });
}

}  // namespace
}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsewire {
namespace cpu {
namespace {

HWY_EXPORT(MultiplyCsr);

// Enough portions for any number of cores, but so few that partial sums take little workspace. The
// bits of a long row's sum depend on where it is cut, so only the matrix may decide that.
std::vector<Portion> DivideCsr(const ResidentCsr& a) {
  constexpr int64_t kPortions = 1 << 10;
  return DivideByEntries(a, std::max<int64_t>(a.rows / kPortions, 1 << 10),
                         std::max<int64_t>(a.entries / kPortions, 1 << 12));
}

class ThreadedPlan : public PortionedPlan {
 public:
  ThreadedPlan(Lane& /*lane*/, const ResidentCsr& a) : PortionedPlan(DivideCsr(a)), csr_(a) {}

  int64_t bytes() const override { return csr_.bytes(); }
  bool Takes(const Window& /*x*/) const override { return true; }

 private:
  void Convolve(Lane& /*lane*/, const Window& x, const Epilogue& epilogue,
                MutableView y) const override {
    cpu::Convolve(csr_, x, epilogue, y);
  }

  void Multiply(int64_t portion, View x, MutableView sums) const override {
    SPARSEWIRE_DISPATCH(MultiplyCsr, csr_.dtype)(csr_, portions()[portion], x, sums);
  }

  const ResidentCsr csr_;
};

}  // namespace
}  // namespace cpu

constinit const Kernel kThreadedKernel = {.name = "threaded_csr",
                                          .deterministic = true,
                                          .convolves = true,
                                          .build = NewPlan<cpu::ThreadedPlan>};

}  // namespace sparsewire
#endif
