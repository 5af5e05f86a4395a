// How kernels read x and write their sums.
#pragma once

#include <math_constants.h>

#include <bit>

#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/layout/pass.h"

namespace sparsewire {

// The rows of x from `row` on, and from `column` on in each. The address is hidden from the
// compiler, which would otherwise work it out afresh for every load.
template <typename X>
__device__ DeviceRows<const std::byte> PartOfX(const Pass& pass, int64_t row, int column) {
  const std::byte* data = pass.x.data + row * pass.x.stride + column * sizeof(X);
  uint32_t stride = pass.x.stride;
  asm("" : "+l"(data), "+r"(stride));
  return {data, stride};
}

// Out of line, so that it adds little to the many places where a kernel may store. Its registers
// count as the kernel's, so it takes one sum at a time, and leaves activations in any type but
// float to Map.
template <typename T>
__device__ __noinline__ void StoreWithEpilogue(const Pass& pass, int32_t row, int column, T sum) {
  if (column >= pass.width) return;
  T z = pass.epilogue.Affine<T>(sum, row, column);
  if constexpr (std::is_same_v<T, float>) z = Activate(pass.epilogue.activation, z);
  reinterpret_cast<T*>(pass.y.Row(row))[column] = z;
}

// Which NaN an f64 sum keeps depends on the order that the compiler gave its operands. f32 has only
// one on a GPU.
template <typename T>
__device__ T WithOneNan(T number) {
  if constexpr (std::is_same_v<T, double>) return isnan(number) ? CUDART_NAN : number;
  if constexpr (kIsComplex<T>) return {WithOneNan(number.real), WithOneNan(number.imag)};
  return number;
}

// `pass` must be a kernel's __grid_constant__ parameter, or each thread would copy it.
template <typename T, int kCount>
__device__ void StoreRow(const Pass& pass, int32_t row, int column, Pack<T, kCount> sum) {
  if (!pass.is_plain) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) StoreWithEpilogue(pass, row, column + i, sum.at[i]);
    return;
  }
#pragma unroll
  for (T& number : sum.at) number = WithOneNan(number);
  using Word = typename WordOf<sizeof(sum)>::Type;
  Word word;
  memcpy(&word, &sum, sizeof(word));
  __stcs(reinterpret_cast<Word*>(pass.y.Row(row) + column * sizeof(T)), word);
}

template <typename T, int kCount>
__device__ Pack<T, kCount>& PartialSum(const Pass& pass, int32_t partial, int column) {
  return *reinterpret_cast<Pack<T, kCount>*>(pass.partials.Row(partial) + column * sizeof(T));
}

template <typename T, int kCount>
__device__ void Store(const Pass& pass, Target target, int column, Pack<T, kCount> sum) {
  if (target >= 0) return StoreRow(pass, target, column, sum);
  PartialSum<T, kCount>(pass, ~target, column) = sum;
}

// A team of 2^bits threads spans the pass when each takes `columns_each` columns.
inline int TeamBits(const Pass& pass, int columns_each) {
  return std::bit_width<uint64_t>(DivideUp(pass.width, columns_each) - 1);
}

}  // namespace sparsewire
