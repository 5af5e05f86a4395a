#include "tests/load/rotation.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/canonical_csr.h"
#include "core/cast.h"
#include "core/dense.h"
#include "core/error.h"
#include "core/product_types.h"

namespace sparsewire::load {
namespace {

// Each half of a row is cut into this many runs of columns, and has one entry in each.
int64_t RunsOf(const Rotation& matrix) {
  return std::clamp<int64_t>(matrix.row_entries / 2, 1, matrix.rows / 2);
}

// Calls `add(column, value)` from left to right. The shift's entry takes the place of a pair.
void VisitRow(const Rotation& matrix, int64_t row, auto add) {
  const Random random(matrix.seed);
  const Turn turn = matrix.TurnOf(Op::kNone);
  const int64_t half = matrix.rows / 2;
  const int64_t runs = RunsOf(matrix);
  const int64_t length = half / runs;
  const int64_t shifted = (row + turn.shift) % matrix.rows;
  const int64_t shifted_run = std::min(shifted % half / length, runs - 1);
  for (const int64_t side : {0, 1}) {
    for (int64_t run = 0; run < runs; ++run) {
      if (run != shifted_run) {
        const uint64_t bits = random.At(row % half * runs + run);
        const int magnitude = 1 + static_cast<int>((bits >> 33) % 127);
        add(side * half + run * length + static_cast<uint32_t>(bits) % length,
            Scalar((bits >> 32 & 1) != 0 ? magnitude : -magnitude));
      } else if (side == shifted / half) {
        add(shifted, turn.gain);
      }
    }
  }
}

bool SameBytes(const Elements& a, const Elements& b) {
  return a.dtype() == b.dtype() && a.size() == b.size() &&
         std::memcmp(a.data(), b.data(), a.bytes()) == 0;
}

}  // namespace

int64_t Rotation::entries() const { return rows * (2 * RunsOf(*this) - 1); }

// A gain of i tells the adjoint from the transpose.
Turn Rotation::TurnOf(Op op) const {
  const auto shift = static_cast<int64_t>(1 + seed % (rows - 1));
  const Scalar gain = IsComplex(dtype) ? Scalar(0, 1) : Scalar(1);
  return {op == Op::kNone ? shift : rows - shift, op == Op::kAdjoint ? Conjugate(gain) : gain};
}

Array Rotation::ToArray() const {
  return VisitValueType(dtype, [this]<typename T>(T) {
    std::vector<int32_t> offsets = {0};
    std::vector<int32_t> columns;
    std::vector<T> values;
    for (int64_t row = 0; row < rows; ++row) {
      VisitRow(*this, row, [&](int64_t column, Scalar value) {
        columns.push_back(static_cast<int32_t>(column));
        values.push_back(Cast<T>(value));
      });
      offsets.push_back(static_cast<int32_t>(columns.size()));
    }
    return CsrArray(rows, rows, Elements::Own(std::move(offsets)),
                    Elements::Own(std::move(columns)), Elements::Own(std::move(values)));
  });
}

Scalar Probe::At(int64_t row, int64_t column, const Turn& turn) const {
  const int64_t from = (row + turn.shift) % rows;
  const bool lower = from >= rows / 2;
  const uint64_t bits = Random(seed).At((lower ? from - rows / 2 : from) * columns + column);
  const auto small = [](uint32_t part) { return static_cast<int>(part % 15) - 7; };
  const Scalar number(small(bits), IsComplex(dtype) ? small(bits >> 32) : 0);
  return turn.gain * (lower ? -number : number);
}

Array Probe::ToArray() const {
  return Tabulate(dtype, rows, columns, [this](int64_t r, int64_t c) { return At(r, c); });
}

Array Tabulate(DType dtype, int64_t rows, int64_t columns, Formula formula) {
  return VisitDType(dtype, [&]<typename T>(T) -> Array {
    std::vector<T> values(rows * columns);
    for (int64_t r = 0; r < rows; ++r) {
      for (int64_t c = 0; c < columns; ++c) values[r * columns + c] = Cast<T>(formula(r, c));
    }
    return {.shape = {rows, columns}, .values = Elements::Own(std::move(values))};
  });
}

absl::Status CheckProduct(const Array& y, const Probe& x, Formula expected) {
  const std::vector<int64_t> shape = {x.rows, x.columns};
  const DType dtype = UsualResultDType(x.dtype);
  if (y.shape != shape || y.batch || y.dtype() != dtype) {
    return absl::DataLossError(absl::StrCat("y is ", ShapeText(y.shape, y.batch), " of ",
                                            NameOf(y.dtype()), ", but must be ", ShapeText(shape),
                                            " of ", NameOf(dtype)));
  }
  ASSIGN_OR_RETURN(const Dense dense, Dense::From(y));
  return VisitDType(dtype, [&, view = dense.view()]<typename T>(T) {
    for (int64_t r = 0; r < x.rows; ++r) {
      for (int64_t c = 0; c < x.columns; ++c) {
        const auto found = Cast<Scalar>(view.At<T>(r, c));
        if (found == expected(r, c)) continue;
        return absl::DataLossError(absl::StrCat("y[", r, ", ", c, "] is ", NumberText(found),
                                                ", but must be ", NumberText(expected(r, c))));
      }
    }
    return absl::OkStatus();
  });
}

absl::Status CheckProduct(const Array& y, const Probe& x, const Turn& turn) {
  return CheckProduct(y, x, [&](int64_t r, int64_t c) { return x.At(r, c, turn); });
}

absl::Status CheckCopy(const Array& copy, Format format, const Rotation& matrix) {
  if (copy.format != format) {
    return absl::DataLossError(
        absl::StrCat("the copy is ", NameOf(copy.format), ", but must be ", NameOf(format)));
  }
  ASSIGN_OR_RETURN(const CanonicalCsr csr, CanonicalCsr::From(copy));
  const Array& found = csr.array();
  const Array original = matrix.ToArray();
  if (found.shape == original.shape && SameBytes(found.offsets, original.offsets) &&
      SameBytes(found.column_indices, original.column_indices) &&
      SameBytes(found.values, original.values)) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the copy differs from the matrix that was put");
}

}  // namespace sparsewire::load
