// A few numbers that a thread loads, adds and stores as one.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <tuple>

#include "core/dtype.h"
#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/runtime/warp.cuh"

namespace sparsewire {

template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < kWidestLoad ? sizeof(T) * kCount : kWidestLoad) Pack {
  T at[kCount];
};

// How many columns of a wide x go to one pack of sums.
template <typename X>
inline constexpr int kColumnsPerPack = kWidestLoad / sizeof(Sum<X>);

// The widest word that one load moves, for an object of this size.
template <size_t kBytes>
struct WordOf {
  using Type = std::tuple_element_t<std::bit_width(std::min<size_t>(kBytes, kWidestLoad)) - 1,
                                    std::tuple<uint8_t, uint16_t, uint32_t, uint2, uint4>>;
};

// Calls `visit` with a word of `size` bytes, for code that moves values without reading them.
template <typename Visitor>
decltype(auto) VisitWord(int64_t size, Visitor&& visit) {
  if (size == 1) return visit(uint8_t{});
  if (size == 2) return visit(uint16_t{});
  if (size == 4) return visit(uint32_t{});
  return size == 8 ? visit(uint2{}) : visit(uint4{});
}

template <typename T>
__device__ T LoadCached(const void* address) {
  const auto word = __ldg(static_cast<const typename WordOf<sizeof(T)>::Type*>(address));
  T value;
  memcpy(&value, &word, sizeof(T));
  return value;
}

// `elements[index]`, found with two instructions. Left to itself, the compiler takes up to five,
// and those then limit a product with a vector.
template <typename T>
__device__ T Gather(const T* elements, int32_t index) {
  const T* address;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(index), "n"(sizeof(T)), "l"(elements));
  return LoadCached<T>(address);
}

// A matrix's entries are read once, so they are marked to leave the caches first, and x stays. The
// words of T lie `stride` words apart.
template <typename T>
__device__ T LoadOnce(const void* address, int stride = 1) {
  using Word = typename WordOf<sizeof(T)>::Type;
  Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
  for (int i = 0; i < sizeof(T) / sizeof(Word); ++i) {
    words[i] = __ldcs(static_cast<const Word*>(address) + i * stride);
  }
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
}

// The elements of thread `lane`, from a warp's that are laid out by InterleavedIndex.
template <typename T, int kCount>
__device__ Pack<T, kCount> LoadInterleaved(const void* elements, int lane) {
  const T* first = static_cast<const T*>(elements) + InterleavedIndex(lane, 0, kCount, sizeof(T));
  return LoadOnce<Pack<T, kCount>>(first, kWarpSize);
}

// Starts to bring up to 4 KiB as far as L2, a cache line for each thread.
__device__ inline void PrefetchForWarp(const void* start, int64_t bytes) {
  constexpr int kLineBytes = 128;
  const int offset = LaneIndex() * kLineBytes;
  if (offset >= bytes) return;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(start) + offset));
}

// sum + a x. The fused steps are spelled out, so that every kernel rounds alike.
template <typename T>
__device__ T MultiplyAdd(T sum, T a, T x) {
  if constexpr (kIsComplex<T>) {
    return {fma(-a.imag, x.imag, fma(a.real, x.real, sum.real)),
            fma(a.imag, x.real, fma(a.real, x.imag, sum.imag))};
  } else if constexpr (std::is_integral_v<T>) {
    return AddProduct(sum, a, x);
  } else {
    return fma(a, x, sum);
  }
}

template <typename T, typename X, int kCount>
__device__ void Accumulate(Pack<T, kCount>& sum, T a, const Pack<X, kCount>& x) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) sum.at[i] = MultiplyAdd(sum.at[i], a, Cast<T>(x.at[i]));
}

template <typename T, int kCount>
__device__ void Accumulate(Pack<T, kCount>& sum, const Pack<T, kCount>& term) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) sum.at[i] = Add(sum.at[i], term.at[i]);
}

}  // namespace sparsewire
