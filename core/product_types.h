// Which dtypes go together in a product. Free of Abseil, so that CUDA files can include it.
//
//   matrix               x                 sums in   result
//   f32, f64, c64, c128  the same          the same  the same
//   f16, bf16            the same, or f32  f32       as x, or f32
//   i8                   i8                i32       i32, or a real float type
#pragma once

#include "core/dtype.h"

namespace sparsewire {

constexpr bool IsShortFloat(DType dtype) { return dtype == DType::kF16 || dtype == DType::kBF16; }

constexpr DType SumDType(DType dtype) {
  return VisitDType(dtype, []<typename T>(T) { return kDTypeOf<Sum<T>>; });
}

constexpr bool Multiplies(DType a, DType x) {
  return IsValue(a) && (x == a || (IsShortFloat(a) && x == DType::kF32));
}

constexpr DType UsualResultDType(DType x) { return x == DType::kI8 ? DType::kI32 : x; }

constexpr bool IsResultDType(DType x, DType y) {
  if (x == DType::kI8) return y == DType::kI32 || IsRealFloat(y);
  return y == x || y == SumDType(x);
}

// The dtype in which an epilogue takes `from` to `to`, and which its vectors have.
constexpr DType WorkingDType(DType from, DType to) {
  return IsInteger(from) && !IsInteger(to) ? DType::kF64 : SumDType(from);
}

// Whether a lane's Map takes `from` to `to`: a copy, a widening to sums, or on to a result.
constexpr bool Maps(DType from, DType to) {
  if (SumDType(from) == DType::kI32) return from == to || IsResultDType(DType::kI8, to);
  return from == to || (IsShortFloat(from) && to == DType::kF32) ||
         (from == DType::kF32 && IsShortFloat(to));
}

// Calls `visit(A{}, X{})` for dtypes that pass Multiplies.
template <typename Visitor>
constexpr decltype(auto) VisitProductTypes(DType a, DType x, Visitor&& visit) {
  return VisitValueType(a, [&]<typename A>(A) {
    if constexpr (IsShortFloat(kDTypeOf<A>)) {
      if (x == DType::kF32) return visit(A{}, float{});
    }
    return visit(A{}, A{});
  });
}

// Calls `visit(From{}, To{})` for dtypes that pass Maps.
template <typename Visitor>
constexpr decltype(auto) VisitMapTypes(DType from, DType to, Visitor&& visit) {
  return VisitDType(from, [&]<typename From>(From) {
    return VisitDType(to, [&]<typename To>(To) {
      return visit(From{}, std::conditional_t<Maps(kDTypeOf<From>, kDTypeOf<To>), To, From>{});
    });
  });
}

}  // namespace sparsewire
