// The number types that C++20 lacks on the host or on a GPU, and arithmetic that is the same on
// both.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define SPARSEWIRE_HOST_DEVICE __host__ __device__
#else
#define SPARSEWIRE_HOST_DEVICE
#endif

namespace sparsewire {

// A 16-bit float. It only stores: arithmetic sees it as a float.
template <int kExponentBits>
struct ShortFloat {
  static constexpr int kFractionBits = 15 - kExponentBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint16_t kInfinity = 0x7fff >> kFractionBits << kFractionBits;

  uint16_t bits;

  ShortFloat() = default;

  // Rounds once, to the nearest, with ties to even.
  SPARSEWIRE_HOST_DEVICE constexpr explicit ShortFloat(double number)
      : bits(std::bit_cast<uint64_t>(number) >> 63 << 15 | RoundMagnitude(number)) {}

  SPARSEWIRE_HOST_DEVICE operator float() const {  // NOLINT(google-explicit-constructor)
    if constexpr (kExponentBits == 8) return std::bit_cast<float>(uint32_t{bits} << 16);
#ifdef __CUDA_ARCH__
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
#else
    // Moved into a float's fields, the number is off by the difference of the biases.
    const uint32_t moved = uint32_t{bits} >> 15 << 31 | (bits & 0x7fffU) << 13;
    if ((bits & kInfinity) == kInfinity) return std::bit_cast<float>(moved | 0x7f800000);
    return std::bit_cast<float>(moved) * 0x1p112F;
#endif
  }

 private:
  SPARSEWIRE_HOST_DEVICE static constexpr uint64_t RoundMagnitude(double number) {
    const auto wide = std::bit_cast<uint64_t>(number);
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023;
    const uint64_t fraction = wide & ((uint64_t{1} << 52) - 1);
    if (exponent == 1024 && fraction != 0) return kInfinity | 1 << (kFractionBits - 1);
    if (exponent > kBias) return kInfinity;
    const int subnormal_shift = exponent < 1 - kBias ? 1 - kBias - exponent : 0;
    const int dropped = 52 - kFractionBits + subnormal_shift;
    if (dropped > 53) return 0;
    const uint64_t significand = fraction | uint64_t{1} << 52;
    const uint64_t nudge = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The significand's leading 1, and a carry out of it, each add one to the exponent.
    const uint64_t exponent_less_one = exponent + subnormal_shift + kBias - 1;
    return (exponent_less_one << kFractionBits) + ((significand + nudge) >> dropped);
  }
};

using Float16 = ShortFloat<5>;
using BFloat16 = ShortFloat<8>;

// Laid out as std::complex. Products are the plain formula, with no recovery of infinities.
template <typename T>
struct Complex {
  T real;
  T imag;

  Complex() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a real number is a complex one.
  constexpr Complex(T real, T imag = 0) : real(real), imag(imag) {}

  friend constexpr bool operator==(const Complex&, const Complex&) = default;
  friend constexpr Complex operator-(Complex a) { return {-a.real, -a.imag}; }
  friend constexpr Complex operator+(Complex a, Complex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
};

template <typename T>
inline constexpr bool kIsComplex = false;
template <typename T>
inline constexpr bool kIsComplex<Complex<T>> = true;

// static_cast, also between real and complex types. A real type takes the real part.
template <typename To, typename From>
SPARSEWIRE_HOST_DEVICE constexpr To Cast(From number) {
  if constexpr (std::is_same_v<To, From>) {
    return number;
  } else if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return {Cast<decltype(To::real)>(number.real), Cast<decltype(To::real)>(number.imag)};
  } else if constexpr (kIsComplex<To>) {
    return {Cast<decltype(To::real)>(number), 0};
  } else if constexpr (kIsComplex<From>) {
    return Cast<To>(number.real);
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<double>(number));
  } else {
    return static_cast<To>(number);
  }
}

template <typename T>
constexpr T Conjugate(T number) {
  if constexpr (kIsComplex<T>) number.imag = -number.imag;
  return number;
}

// -0 is zero, and NaN is not.
template <typename T>
SPARSEWIRE_HOST_DEVICE constexpr bool IsZero(T number) {
  return number == T{};
}

// a + b. Integers wrap around, as a GPU's do.
template <typename T>
constexpr T Add(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + b);
  } else {
    return a + b;
  }
}

// a b. Integers wrap around.
template <typename T>
constexpr T Times(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) * b);
  } else {
    return a * b;
  }
}

// sum + a x, in the type of the sum.
template <typename Sum, typename A, typename X>
SPARSEWIRE_HOST_DEVICE constexpr Sum AddProduct(Sum sum, A a, X x) {
  return Add(sum, Cast<Sum>(a) * Cast<Sum>(x));
}

}  // namespace sparsewire
