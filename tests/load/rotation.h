// Matrices of any size whose products are known without multiplying.
//
// The lower half of a Probe is the negative of its upper half. A Rotation is a cyclic shift, plus
// random entries that come in equal fours, half the matrix apart each way, and so cancel on a
// probe. Every entry must be read rightly for that to happen. The result is the probe with its rows
// shifted, so chains of any length stay small, and whole numbers keep every sum exact.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/array.h"
#include "core/epilogue.h"
#include "tests/bench/kernels/random.h"

namespace sparsewire::load {

using bench::Random;

// With more, a partial sum could pass 2^24, and be rounded in f32.
inline constexpr int64_t kMostRowEntries = 16'384;

// What products do to a probe: row r of the result is `gain` times its row r + shift.
struct Turn {
  int64_t shift = 0;
  Scalar gain = 1;

  Turn Then(const Turn& next) const { return {shift + next.shift, gain * next.gain}; }
};

struct Rotation {
  DType dtype = DType::kF32;
  int64_t rows = 4;         // And as many columns. Even.
  int64_t row_entries = 2;  // Roughly.
  uint64_t seed = 0;        // Neighbouring seeds have different shifts.

  // Canonical CSR, with no stored zero.
  Array ToArray() const;
  int64_t entries() const;
  Turn TurnOf(Op op) const;

  bool operator==(const Rotation&) const = default;
};

struct Probe {
  DType dtype = DType::kF32;
  int64_t rows = 4;
  int64_t columns = 1;
  uint64_t seed = 0;

  Array ToArray() const;
  Scalar At(int64_t row, int64_t column, const Turn& turn = {}) const;
};

using Formula = absl::FunctionRef<Scalar(int64_t row, int64_t column)>;

// A dense, row-major array.
Array Tabulate(DType dtype, int64_t rows, int64_t columns, Formula formula);

// Each of these is DataLoss, naming the first difference, unless the answer is exactly right.

// `y` has the shape of `x`, the dtype of its products, and these elements.
absl::Status CheckProduct(const Array& y, const Probe& x, Formula expected);
absl::Status CheckProduct(const Array& y, const Probe& x, const Turn& turn);

// `copy` is the matrix, in that format.
absl::Status CheckCopy(const Array& copy, Format format, const Rotation& matrix);

}  // namespace sparsewire::load
