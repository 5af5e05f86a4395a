// The types of array elements. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "core/numbers.h"

namespace sparsewire {

enum class DType : uint8_t { kF32, kF64, kF16, kBF16, kC64, kC128, kI8, kI32, kI64 };

inline constexpr std::array kDTypes = {DType::kF32,  DType::kF64, DType::kF16,
                                       DType::kBF16, DType::kC64, DType::kC128,
                                       DType::kI8,   DType::kI32, DType::kI64};

constexpr const char* NameOf(DType dtype) {
  constexpr std::array kNames = {"f32", "f64", "f16", "bf16", "c64", "c128", "i8", "i32", "i64"};
  return kNames[static_cast<size_t>(dtype)];
}

// The inverse of NameOf.
std::optional<DType> DTypeNamed(std::string_view name);

template <DType kOwn, typename SumType, typename WideType>
struct Traits {
  static constexpr DType kDType = kOwn;
  using Sum = SumType;    // In which products are summed.
  using Wide = WideType;  // In which duplicates are added, and answers are checked.
};

template <typename T>
struct DTypeTraits;

template <>
struct DTypeTraits<float> : Traits<DType::kF32, float, double> {};
template <>
struct DTypeTraits<double> : Traits<DType::kF64, double, long double> {};
template <>
struct DTypeTraits<Float16> : Traits<DType::kF16, float, double> {};
template <>
struct DTypeTraits<BFloat16> : Traits<DType::kBF16, float, double> {};
template <>
struct DTypeTraits<Complex<float>> : Traits<DType::kC64, Complex<float>, Complex<double>> {};
template <>
struct DTypeTraits<Complex<double>> : Traits<DType::kC128, Complex<double>, Complex<long double>> {
};
template <>
struct DTypeTraits<int8_t> : Traits<DType::kI8, int32_t, int64_t> {};
template <>
struct DTypeTraits<int32_t> : Traits<DType::kI32, int32_t, int64_t> {};
template <>
struct DTypeTraits<int64_t> : Traits<DType::kI64, int64_t, int64_t> {};

// Users may lend arrays of these in place of our own.
template <typename T>
struct DTypeTraits<std::complex<T>> : DTypeTraits<Complex<T>> {};

template <typename T>
concept Element = requires {
  DTypeTraits<std::remove_const_t<T>>::kDType;
};

template <Element T>
inline constexpr DType kDTypeOf = DTypeTraits<std::remove_const_t<T>>::kDType;

template <Element T>
using Sum = typename DTypeTraits<T>::Sum;

template <Element T>
using Wide = typename DTypeTraits<T>::Wide;

constexpr bool IsIndex(DType dtype) { return dtype == DType::kI32 || dtype == DType::kI64; }
constexpr bool IsInteger(DType dtype) { return dtype == DType::kI8 || IsIndex(dtype); }
constexpr bool IsComplex(DType dtype) { return dtype == DType::kC64 || dtype == DType::kC128; }
constexpr bool IsRealFloat(DType dtype) {
  return dtype == DType::kF32 || dtype == DType::kF64 || dtype == DType::kF16 ||
         dtype == DType::kBF16;
}

// Whether a matrix may hold values of this dtype.
constexpr bool IsValue(DType dtype) { return !IsIndex(dtype); }

// Each Visit calls `visit` with a zero of the C++ type that `dtype` stands for:
//   VisitDType(dtype, [&]<typename T>(T) { ... });

template <typename Visitor>
constexpr decltype(auto) VisitIndexType(DType dtype, Visitor&& visit) {
  return dtype == DType::kI32 ? visit(int32_t{}) : visit(int64_t{});
}

template <typename Visitor>
constexpr decltype(auto) VisitRealFloat(DType dtype, Visitor&& visit) {
  if (dtype == DType::kF16) return visit(Float16{});
  if (dtype == DType::kBF16) return visit(BFloat16{});
  return dtype == DType::kF32 ? visit(float{}) : visit(double{});
}

template <typename Visitor>
constexpr decltype(auto) VisitValueType(DType dtype, Visitor&& visit) {
  switch (dtype) {
    case DType::kF64:
      return visit(double{});
    case DType::kF16:
      return visit(Float16{});
    case DType::kBF16:
      return visit(BFloat16{});
    case DType::kC64:
      return visit(Complex<float>{});
    case DType::kC128:
      return visit(Complex<double>{});
    case DType::kI8:
      return visit(int8_t{});
    default:
      return visit(float{});
  }
}

template <typename Visitor>
constexpr decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  return IsIndex(dtype) ? VisitIndexType(dtype, visit) : VisitValueType(dtype, visit);
}

constexpr int64_t SizeOf(DType dtype) {
  return VisitDType(dtype, []<typename T>(T) -> int64_t { return sizeof(T); });
}

}  // namespace sparsewire
