// Seeded numbers that cost a few cycles each, and do not depend on how threads share the work.
#pragma once

#include <cstdint>
#include <limits>

#include "core/elements.h"

namespace sparsewire::bench {

// SplitMix64, whose n-th number is a hash of n. Seeds that lie side by side give unrelated runs.
class Random {
 public:
  using result_type = uint64_t;  // NOLINT(readability-identifier-naming): <random> asks for it.

  explicit Random(uint64_t seed) : start_(Hash(seed)) {}

  uint64_t At(uint64_t position) const { return Hash(start_ + position * 0x9e3779b97f4a7c15); }
  uint64_t operator()() { return At(++drawn_); }

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return std::numeric_limits<uint64_t>::max(); }

 private:
  static uint64_t Hash(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t start_;
  uint64_t drawn_ = 0;
};

// Whether each value is drawn afresh, or from a table of 256.
enum class Values : bool { kAny, kFew };

// Uniform in [-1, 1), or over all of an integer dtype.
Elements RandomValues(DType dtype, int64_t count, uint64_t seed, Values values = Values::kAny);

}  // namespace sparsewire::bench
