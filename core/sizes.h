// Arithmetic on counts and byte sizes, all of them non-negative.
#pragma once

#include <cstdint>
#include <limits>

namespace sparsewire {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

// The largest extent, and the most entries, of any array: kernels index with 32 bits.
inline constexpr int64_t kMaxExtent = std::numeric_limits<int32_t>::max();

// Where saturating arithmetic stops. It is above every limit, so a size that overflows is refused
// by the same comparison as one that is merely too large.
inline constexpr int64_t kSaturated = std::numeric_limits<int64_t>::max();

template <typename... Terms>
constexpr int64_t SaturatingSum(int64_t sum, Terms... terms) {
  return (__builtin_add_overflow(sum, terms, &sum) || ...) ? kSaturated : sum;
}

template <typename... Factors>
constexpr int64_t SaturatingProduct(int64_t product, Factors... factors) {
  if (((factors == 0) || ...)) return 0;
  return (__builtin_mul_overflow(product, factors, &product) || ...) ? kSaturated : product;
}

constexpr int64_t DivideUp(int64_t count, int64_t unit) {
  return count > 0 ? (count - 1) / unit + 1 : 0;
}

// Saturates.
constexpr int64_t RoundUp(int64_t count, int64_t unit) {
  const int64_t units = DivideUp(count, unit);
  return units > kSaturated / unit ? kSaturated : units * unit;
}

}  // namespace sparsewire
