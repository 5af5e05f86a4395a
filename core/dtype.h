// The types of array elements. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace sparsewire {

enum class DType : uint8_t { kF32, kF64, kI32, kI64 };

inline constexpr std::array kDTypes = {DType::kF32, DType::kF64, DType::kI32, DType::kI64};

// What goes with the C++ type T: its dtype, its name, and the `Wide` type in which duplicates are
// added and answers are checked.
template <typename T>
struct DTypeTraits;

template <>
struct DTypeTraits<float> {
  static constexpr DType kDType = DType::kF32;
  static constexpr const char* kName = "f32";
  using Wide = double;
};
template <>
struct DTypeTraits<double> {
  static constexpr DType kDType = DType::kF64;
  static constexpr const char* kName = "f64";
  using Wide = long double;
};
template <>
struct DTypeTraits<int32_t> {
  static constexpr DType kDType = DType::kI32;
  static constexpr const char* kName = "i32";
  using Wide = int64_t;
};
template <>
struct DTypeTraits<int64_t> {
  static constexpr DType kDType = DType::kI64;
  static constexpr const char* kName = "i64";
  using Wide = int64_t;
};

template <typename T>
concept Element = requires {
  DTypeTraits<std::remove_const_t<T>>::kDType;
};

template <Element T>
inline constexpr DType kDTypeOf = DTypeTraits<std::remove_const_t<T>>::kDType;

template <Element T>
using Wide = typename DTypeTraits<T>::Wide;

constexpr bool IsIndex(DType dtype) { return dtype == DType::kI32 || dtype == DType::kI64; }

// Whether a matrix may hold values of this dtype.
constexpr bool IsValue(DType dtype) { return !IsIndex(dtype); }

// Each Visit calls `visit` with a zero of the C++ type that `dtype` stands for:
//   VisitDType(dtype, [&]<typename T>(T) { ... });

template <typename Visitor>
constexpr decltype(auto) VisitIndexType(DType dtype, Visitor&& visit) {
  return dtype == DType::kI32 ? visit(int32_t{}) : visit(int64_t{});
}

template <typename Visitor>
constexpr decltype(auto) VisitValueType(DType dtype, Visitor&& visit) {
  return dtype == DType::kF32 ? visit(float{}) : visit(double{});
}

template <typename Visitor>
constexpr decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  return IsIndex(dtype) ? VisitIndexType(dtype, visit) : VisitValueType(dtype, visit);
}

constexpr int64_t SizeOf(DType dtype) {
  return VisitDType(dtype, []<typename T>(T) -> int64_t { return sizeof(T); });
}

constexpr const char* NameOf(DType dtype) {
  return VisitDType(dtype, []<typename T>(T) { return DTypeTraits<T>::kName; });
}

// The inverse of NameOf.
std::optional<DType> DTypeNamed(std::string_view name);

}  // namespace sparsewire
