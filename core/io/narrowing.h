#pragma once

#include <cmath>

#include "core/dtype.h"
#include "core/error.h"

namespace sparsewire {

// Whether a cast to T would turn a finite number into an infinity. Readers round, but refuse that.
template <typename T, typename From>
bool Overflows(From number) {
  return std::isinf(static_cast<T>(number)) && !std::isinf(number);
}

template <typename T>
absl::Status OverflowError(double number) {
  return Error(reason::kInvalidFile, number, " is too large for ", NameOf(kDTypeOf<T>));
}

}  // namespace sparsewire
