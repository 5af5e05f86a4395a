// How kernels read the values that values.h describes.
#pragma once

#include <type_traits>

#include "core/product_types.h"
#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/layout/values.h"

namespace sparsewire {

enum class Code : uint8_t {};

template <typename T>
inline constexpr bool kCanBeCoded = std::is_floating_point_v<Sum<T>>;

// The value, as the type of the sums. The table is read through L1: a copy for each bank of shared
// memory would avoid conflicts, but costs a block more to make than it saves.
template <typename T, typename Stored>
__device__ T Decode(Stored stored, const Coding& coding) {
  if constexpr (std::is_same_v<Stored, Code>) {
    return Gather(static_cast<const T*>(coding.table), static_cast<uint8_t>(stored));
  } else {
    return Cast<T>(stored);
  }
}

// Calls `visit(Stored{}, X{})`.
template <typename Visitor>
cudaError_t VisitStoredTypes(const Coding& coding, DType x, Visitor&& visit) {
  return VisitProductTypes(coding.dtype, x, [&]<typename A, typename X>(A, X) {
    if constexpr (kCanBeCoded<A>) {
      if (coding.table != nullptr) return visit(Code{}, X{});
    }
    return visit(A{}, X{});
  });
}

}  // namespace sparsewire
