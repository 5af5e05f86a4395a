#include "core/structure.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/cast.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// A dense array may hold i32 or i64, which a sparse one cannot.
absl::StatusOr<CanonicalCsr> EntriesOf(const Canonical& array) {
  if (IsValue(array.outline().dtype)) return array.ToCsr();
  Array dense = array.parts();
  ASSIGN_OR_RETURN(dense.values, CastElements(dense.values, DType::kF64));
  return CanonicalCsr::From(dense);
}

void MeasureRows(const CanonicalCsr& matrix, Structure& structure) {
  if (matrix.rows() == 0) return;
  const std::span<const int32_t> offsets = matrix.offsets();
  std::vector<int32_t> lengths(matrix.rows());
  for (size_t row = 0; row < lengths.size(); ++row) lengths[row] = offsets[row + 1] - offsets[row];
  const auto middle = lengths.begin() + (matrix.rows() - 1) / 2;
  std::ranges::nth_element(lengths, middle);
  structure.shortest_row = std::ranges::min(lengths);
  structure.median_row = *middle;
  structure.longest_row = std::ranges::max(lengths);
  structure.empty_rows = std::ranges::count(lengths, 0);
}

bool Same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool Same(Complex<double> a, Complex<double> b) {
  return Same(a.real, b.real) && Same(a.imag, b.imag);
}

// Going down the rows asks each row for its columns in rising order, so one cursor for each row
// finds every mirror without a search or a transposed copy.
template <typename T>
SymmetryClass SymmetryOf(const CanonicalCsr& square) {
  const std::span<const int32_t> offsets = square.offsets();
  const std::span<const int32_t> columns = square.column_indices();
  const std::span<const T> values = square.values().As<T>();
  std::vector<int32_t> cursors(offsets.begin(), offsets.end());
  bool symmetric = true;
  bool hermitian = true;
  bool skew = true;
  bool pattern = true;
  for (int64_t row = 0; row < square.rows(); ++row) {
    for (int32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      int32_t& cursor = cursors[columns[at]];
      const int32_t end = offsets[columns[at] + 1];
      while (cursor < end && columns[cursor] < row) ++cursor;
      const bool mirrored = cursor < end && columns[cursor] == row;
      const auto value = Cast<Complex<double>>(values[at]);
      const auto mirror = Cast<Complex<double>>(mirrored ? values[cursor] : T{});
      symmetric &= Same(value, mirror);
      hermitian &= Same(value, Conjugate(mirror));
      skew &= Same(value, -mirror);
      pattern &= mirrored;
    }
    if (!(symmetric || hermitian || skew || pattern)) return SymmetryClass::kNone;
  }
  if (symmetric) return SymmetryClass::kSymmetric;
  if (hermitian) return SymmetryClass::kHermitian;
  return skew ? SymmetryClass::kSkewSymmetric : SymmetryClass::kPattern;
}

Picture PictureOf(const CanonicalCsr& matrix, int64_t size) {
  const int64_t longer = std::max({matrix.rows(), matrix.columns(), size});
  Picture picture = {DivideUp(matrix.rows() * size, longer),
                     DivideUp(matrix.columns() * size, longer)};
  picture.counts.resize(picture.rows * picture.columns);
  const std::span<const int32_t> offsets = matrix.offsets();
  const std::span<const int32_t> columns = matrix.column_indices();
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    const int64_t first = row * picture.rows / matrix.rows() * picture.columns;
    for (int32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      ++picture.counts[first + columns[at] * picture.columns / matrix.columns()];
    }
  }
  return picture;
}

}  // namespace

const char* NameOf(SymmetryClass symmetry) {
  constexpr std::array kNames = {"symmetric", "hermitian", "skew_symmetric", "pattern", "none"};
  return kNames[static_cast<size_t>(symmetry)];
}

absl::StatusOr<Structure> StructureOf(const Canonical& array, int picture_size) {
  if (picture_size < 1 || picture_size > kLargestPicture) {
    return Error(reason::kInvalidField, "picture_size is ", picture_size,
                 ", but a picture has 1 to ", kLargestPicture, " cells a side");
  }
  ASSIGN_OR_RETURN(const CanonicalCsr matrix, EntriesOf(array));
  Structure structure = {.entries = matrix.entries(), .picture = PictureOf(matrix, picture_size)};
  MeasureRows(matrix, structure);
  VisitValueType(matrix.dtype(), [&]<typename T>(T) {
    structure.explicit_zeros = std::ranges::count_if(matrix.values().As<T>(), IsZero<T>);
    if (!array.outline().batch && matrix.rows() == matrix.columns()) {
      structure.symmetry = SymmetryOf<T>(matrix);
    }
  });
  return structure;
}

}  // namespace sparsewire
