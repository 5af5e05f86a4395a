// Takes a product from dtypes and a width to the types and strips for which kernels are compiled.
#if defined(SPARSEWIRE_KERNELS_CPU_OPERANDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEWIRE_KERNELS_CPU_OPERANDS_INL_H
#undef SPARSEWIRE_KERNELS_CPU_OPERANDS_INL_H
#else
#define SPARSEWIRE_KERNELS_CPU_OPERANDS_INL_H
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/product_types.h"
#include "core/view.h"
#include "kernels/cpu/strip-inl.h"

// An exported function, in the best instruction set that this processor has. Complex and integer
// products are compiled for the portable one alone.
#define SPARSEWIRE_DISPATCH(function, dtype)                             \
  (IsComplex(dtype) || IsInteger(dtype) ? &HWY_STATIC_DISPATCH(function) \
                                        : &HWY_DYNAMIC_DISPATCH(function))

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {

// NOLINTNEXTLINE(misc-redundant-expression): the two are the same for only one target.
inline constexpr bool kPortable = HWY_TARGET == HWY_STATIC_TARGET;

// Some columns of x and of the sums, which strips of one width cover. The last strip may reach into
// the padding, which may hold anything. Vectors have none.
template <typename Value, typename Operand, int kStripWidth, bool kIsVector = false>
struct Operands {
  using A = Value;
  using X = Operand;
  using S = Sum<A>;
  using Sums = Strip<S, kStripWidth>;
  static constexpr int kWidth = kStripWidth;
  static constexpr bool kVector = kIsVector;

  static Operands Of(View x, MutableView sums) {
    return {reinterpret_cast<const X*>(x.data), x.layout.row_stride,
            reinterpret_cast<S*>(sums.data), sums.layout.row_stride, sums.columns()};
  }

  // The one strip that starts at this column.
  Operands StripAt(int64_t first) const {
    return {x + first, x_stride, sums + first, sums_stride,
            std::min<int64_t>(kWidth, columns - first)};
  }

  // A vector's known stride spares a multiplication for each entry.
  const X* XRow(int64_t row) const { return x + row * (kVector ? 1 : x_stride); }
  S* SumsRow(int64_t row) const { return sums + row * (kVector ? 1 : sums_stride); }

  // These need a single strip.
  HWY_INLINE void ZeroRows(int64_t first, int64_t end) const {
    for (int64_t row = first; row < end; ++row) Sums::Zeros().Store(SumsRow(row));
  }
  HWY_INLINE void AddEntry(int64_t row, int64_t column, A value) const {
    Sums strip = Sums::Load(SumsRow(row));
    strip.AddMultiple(value, XRow(column));
    strip.Store(SumsRow(row));
  }

  const X* x;
  int64_t x_stride;
  S* sums;
  int64_t sums_stride;
  int64_t columns;
};

// Takes strips of kBytes while they fit, and then narrower ones, down to the 16 bytes to which the
// rows of operands are padded.
template <typename A, typename X, int kBytes, typename Visitor>
void VisitWidths(View x, MutableView sums, const Visitor& visit) {
  constexpr int kWidth = kBytes / sizeof(Sum<A>);
  const int64_t padded = RoundUp(sums.columns(), 16 / sizeof(Sum<A>));
  const int64_t taken = std::min(padded / kWidth * kWidth, sums.columns());
  if (taken > 0) visit(Operands<A, X, kWidth>::Of(x, sums.Columns(0, taken)));
  if constexpr (kBytes > 16) {
    const int64_t rest = sums.columns() - taken;
    if (rest == 0) return;
    VisitWidths<A, X, kBytes / 2>(x.Columns(taken, rest), sums.Columns(taken, rest), visit);
  }
}

// Calls `visit` with Operands that together cover the columns of a product.
template <typename Visitor>
void VisitOperands(DType a, View x, MutableView sums, const Visitor& visit) {
  VisitProductTypes(a, x.dtype, [&]<typename A, typename X>(A, X) {
    if constexpr (std::is_floating_point_v<Sum<A>> || kPortable) {
      if (sums.columns() == 1 && x.layout.row_stride == 1 && sums.layout.row_stride == 1) {
        return visit(Operands<A, X, 1, true>::Of(x, sums));
      }
      VisitWidths<A, X, kHasVectors<Sum<A>> ? 2 * HWY_MAX_BYTES : 32>(x, sums, visit);
    }
  });
}

// The same, with a single strip in each call.
template <typename Visitor>
void VisitStrips(DType a, View x, MutableView sums, const Visitor& visit) {
  VisitOperands(a, x, sums, [&]<typename Operands>(const Operands& operands) {
    for (int64_t first = 0; first < operands.columns; first += Operands::kWidth) {
      visit(operands.StripAt(first));
    }
  });
}

}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
