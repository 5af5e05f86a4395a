// Changes of dtype that round, but never spoil a value in silence.
#pragma once

#include <cmath>
#include <limits>
#include <string>

#include "absl/status/statusor.h"
#include "core/elements.h"

namespace sparsewire {

// Whether To holds `number`, give or take rounding. A float type must not overflow, an integer type
// needs a whole number in its range, and a real type needs an imaginary part of 0.
template <typename To, typename From>
bool Holds(From number) {
  if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return Holds<To>(number.real) && Holds<To>(number.imag);
  } else if constexpr (kIsComplex<To>) {
    return Holds<decltype(To::real)>(number);
  } else if constexpr (kIsComplex<From>) {
    return number.imag == 0 && Holds<To>(number.real);
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return static_cast<To>(number) == number;
  } else if constexpr (std::is_integral_v<To>) {
    const auto real = Cast<double>(number);
    const auto lowest = static_cast<double>(std::numeric_limits<To>::min());
    return real >= lowest && real < -lowest && std::trunc(real) == real;
  } else {
    return !std::isinf(Cast<double>(Cast<To>(number))) || std::isinf(Cast<double>(number));
  }
}

// Shares `elements` if they have that dtype already. DTYPE_MISMATCH says "[5] is 1.5, which i8
// cannot hold" of the first element that fails Holds, for the caller to put a name before.
absl::StatusOr<Elements> CastElements(const Elements& elements, DType dtype);

// `elements` in new memory, which nothing else shares.
Elements CopyOf(const Elements& elements);

// A number for a message, such as "1.5" or "1-2i".
std::string NumberText(Complex<double> number);

}  // namespace sparsewire
