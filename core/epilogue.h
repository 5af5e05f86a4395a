// Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/numbers.h"
#include "core/view.h"

namespace sparsewire {

// Which of A, its transpose and its conjugate transpose a product uses.
enum class Op : uint8_t { kNone, kTranspose, kAdjoint };

// Real unless the result is complex, and a whole number if the result is an integer.
using Scalar = Complex<double>;

// What becomes of a product P before it is stored: alpha P + beta C, rounded once.
struct Epilogue {
  Scalar alpha = 1;
  Scalar beta = 0;
  View c;  // Has the shape and dtype of the result. Not read when beta is 0.

  constexpr bool reads_c() const { return beta != 0; }
  constexpr bool is_identity() const { return alpha == 1 && !reads_c(); }

  // The type in which sums of type P become a result of type Y.
  template <typename P, typename Y>
  using Working =
      std::conditional_t<std::is_integral_v<P> && !std::is_integral_v<Y>, double, Sum<P>>;

  template <typename Y, typename P>
  SPARSEWIRE_HOST_DEVICE constexpr Y Apply(P product, int64_t row, int64_t column) const {
    if (is_identity()) return Cast<Y>(product);
    using W = Working<P, Y>;
    const W scaled = Scale(alpha, Cast<W>(product));
    return Cast<Y>(reads_c() ? Add(scaled, Scale(beta, Cast<W>(c.At<Y>(row, column)))) : scaled);
  }

  // A real factor scales each part by itself, so that an infinite part spoils no other.
  template <typename W>
  SPARSEWIRE_HOST_DEVICE static constexpr W Scale(Scalar factor, W number) {
    const W rounded = Cast<W>(factor);
    if constexpr (kIsComplex<W>) {
      if (factor.imag == 0) return {rounded.real * number.real, rounded.real * number.imag};
    }
    if constexpr (std::is_integral_v<W>) {
      return static_cast<W>(static_cast<std::make_unsigned_t<W>>(rounded) * number);
    } else {
      return rounded * number;
    }
  }

  // The epilogue of some of the result's columns.
  constexpr Epilogue Columns(int64_t first, int64_t count) const {
    return {alpha, beta, reads_c() ? c.Columns(first, count) : c};
  }
};

}  // namespace sparsewire
