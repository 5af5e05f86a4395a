// Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/activation.h"
#include "core/numbers.h"
#include "core/view.h"

namespace sparsewire {

// Real unless the result is complex, and a whole number if the result is an integer.
using Scalar = Complex<double>;

// What becomes of a product P before it is stored:
//
//   1. Z = alpha scale_per_row[i] scale_per_column[j] P + beta C
//          + bias_per_row[i] + bias_per_column[j]
//   2. an activation, or else a gate, which halves the rows; neither if Z is complex
//   3. one rounding to the dtype of the result
struct Epilogue {
  Scalar alpha = 1;
  Scalar beta = 0;
  View c;  // Has the shape of P and the dtype of the result. Not read when beta is 0.

  // Each is null, or one element of the Working type for each row or column of P, with no gaps.
  const void* scale_per_row = nullptr;
  const void* scale_per_column = nullptr;
  const void* bias_per_row = nullptr;
  const void* bias_per_column = nullptr;

  Activation activation = Activation::kNone;
  Gate gate = Gate::kNone;
  Pairing pairing = Pairing::kInterleaved;

  constexpr bool reads_c() const { return beta != 0; }
  constexpr bool has_gate() const { return gate != Gate::kNone; }
  constexpr bool has_vectors() const {
    return scale_per_row != nullptr || scale_per_column != nullptr || bias_per_row != nullptr ||
           bias_per_column != nullptr;
  }
  constexpr bool is_linear() const { return activation == Activation::kNone && !has_gate(); }
  constexpr bool is_identity() const {
    return alpha == 1 && !reads_c() && !has_vectors() && is_linear();
  }

  // How many rows of P make one of the result.
  constexpr int64_t rows_per_result() const { return has_gate() ? 2 : 1; }

  // The type in which sums of type P become a result of type Y. See also WorkingDType.
  template <typename P, typename Y>
  using Working =
      std::conditional_t<std::is_integral_v<P> && !std::is_integral_v<Y>, double, Sum<P>>;

  // An element of Z.
  template <typename Y, typename P>
  SPARSEWIRE_HOST_DEVICE Working<P, Y> Affine(P product, int64_t row, int64_t column) const {
    using W = Working<P, Y>;
    const auto at = [](const void* vector, int64_t i) { return static_cast<const W*>(vector)[i]; };
    W z = Scale(alpha, Cast<W>(product));
    if (scale_per_row != nullptr) z = Times(at(scale_per_row, row), z);
    if (scale_per_column != nullptr) z = Times(at(scale_per_column, column), z);
    if (reads_c()) z = Add(z, Scale(beta, Cast<W>(c.At<Y>(row, column))));
    if (bias_per_row != nullptr) z = Add(z, at(bias_per_row, row));
    if (bias_per_column != nullptr) z = Add(z, at(bias_per_column, column));
    return z;
  }

  // An element of the result, when there is no gate.
  template <typename Y, typename P>
  SPARSEWIRE_HOST_DEVICE Y Apply(P product, int64_t row, int64_t column) const {
    if (is_identity()) return Cast<Y>(product);
    if constexpr (kIsComplex<P>) {
      return Cast<Y>(Affine<Y>(product, row, column));
    } else {
      return Cast<Y>(Activate(activation, Affine<Y>(product, row, column)));
    }
  }

  // An element of the result, from the whole of P.
  template <typename Y, typename P>
  SPARSEWIRE_HOST_DEVICE Y ResultAt(View p, int64_t row, int64_t column) const {
    if constexpr (!kIsComplex<P>) {
      if (has_gate()) {
        const bool interleaved = pairing == Pairing::kInterleaved;
        const int64_t g = interleaved ? 2 * row : row;
        const int64_t u = g + (interleaved ? 1 : p.rows() / 2);
        return Cast<Y>(ApplyGate(gate, Affine<Y>(p.At<P>(g, column), g, column),
                                 Affine<Y>(p.At<P>(u, column), u, column)));
      }
    }
    return Apply<Y>(p.At<P>(row, column), row, column);
  }

  // A real factor scales each part by itself, so that an infinite part spoils no other.
  template <typename W>
  SPARSEWIRE_HOST_DEVICE static constexpr W Scale(Scalar factor, W number) {
    const W rounded = Cast<W>(factor);
    if constexpr (kIsComplex<W>) {
      if (factor.imag == 0) return {rounded.real * number.real, rounded.real * number.imag};
    }
    return Times(rounded, number);
  }

  // The epilogue of some of the columns. The vectors have the dtype `working`.
  Epilogue Columns(int64_t first, int64_t count, DType working) const {
    Epilogue part = *this;
    if (reads_c()) part.c = c.Columns(first, count);
    for (const void** vector : {&part.scale_per_column, &part.bias_per_column}) {
      if (*vector == nullptr) continue;
      *vector = static_cast<const std::byte*>(*vector) + first * SizeOf(working);
    }
    return part;
  }
};

}  // namespace sparsewire
