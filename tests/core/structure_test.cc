#include "core/structure.h"

#include <cmath>
#include <numeric>

#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;

Structure Of(const Array& array, int picture_size = 8) {
  return Must(StructureOf(Must(Canonical::From(array)), picture_size));
}

std::optional<SymmetryClass> SymmetryOf(const Rows& rows, DType dtype = DType::kF64) {
  return Of(Sparse(rows, dtype).array()).symmetry;
}

std::optional<SymmetryClass> ComplexSymmetryOf(std::vector<Complex<float>> two_by_two) {
  return Of({.shape = {2, 2}, .values = Elements::Own(std::move(two_by_two))}).symmetry;
}

TEST(Structure, MeasuresRowsAndCountsExplicitZeros) {
  const Structure structure =
      Of(Coo(4, 5, {{0, 0, 1}, {0, 1, 0}, {0, 4, -0.0}, {2, 2, NAN}, {3, 0, 1}, {3, 1, 1}}));
  EXPECT_EQ(structure.entries, 6);
  EXPECT_EQ(structure.explicit_zeros, 2);
  EXPECT_EQ(structure.shortest_row, 0);
  EXPECT_EQ(structure.median_row, 1);
  EXPECT_EQ(structure.longest_row, 3);
  EXPECT_EQ(structure.empty_rows, 1);
}

TEST(Structure, TellsEachKindOfSymmetryInEveryDType) {
  for (const DType dtype : kDTypes) {
    if (!IsValue(dtype)) continue;
    SCOPED_TRACE(NameOf(dtype));
    EXPECT_EQ(SymmetryOf({{1, 0, 2}, {0, 0, 3}, {2, 3, 0}}, dtype), SymmetryClass::kSymmetric);
    EXPECT_EQ(SymmetryOf({{0, 2}, {-2, 0}}, dtype), SymmetryClass::kSkewSymmetric);
    EXPECT_EQ(SymmetryOf({{1, 2}, {-2, 0}}, dtype), SymmetryClass::kPattern);
    EXPECT_EQ(SymmetryOf({{1, 2}, {0, 1}}, dtype), SymmetryClass::kNone);
    EXPECT_EQ(SymmetryOf({{1, 0}, {2, 1}}, dtype), SymmetryClass::kNone);
    EXPECT_EQ(SymmetryOf({{1, 0}}, dtype), std::nullopt);
  }
  EXPECT_EQ(ComplexSymmetryOf({1, {2, 3}, {2, -3}, 4}), SymmetryClass::kHermitian);
  EXPECT_EQ(ComplexSymmetryOf({1, {2, 3}, {2, 3}, 4}), SymmetryClass::kSymmetric);
  EXPECT_EQ(ComplexSymmetryOf({{1, 1}, {2, 3}, {2, -3}, 4}), SymmetryClass::kPattern);
}

TEST(Structure, JudgesSymmetryByValuesAndNotByHowTheyAreStored) {
  EXPECT_EQ(Of(Coo(2, 2, {{0, 0, 1}, {0, 1, 0}})).symmetry, SymmetryClass::kSymmetric);
  EXPECT_EQ(SymmetryOf({{NAN, NAN}, {NAN, 1}}), SymmetryClass::kSymmetric);
  EXPECT_EQ(SymmetryOf({{0, -128}, {-128, 0}}, DType::kI8), SymmetryClass::kSymmetric);
}

TEST(Structure, FindsARandomMatrixPlusItsTransposeSymmetricUntilOneEntryIsAdded) {
  const CanonicalCsr half = RandomCsr(
      60, 60, [](int64_t row) { return row % 7; }, DType::kF64, 1);
  std::vector<Entry> entries;
  for (int64_t row = 0; row < half.rows(); ++row) {
    for (int32_t at = half.offsets()[row]; at < half.offsets()[row + 1]; ++at) {
      entries.push_back({row, half.column_indices()[at], 1});
      entries.push_back({half.column_indices()[at], row, 1});
    }
  }
  EXPECT_EQ(Of(Coo(61, 61, entries)).symmetry, SymmetryClass::kSymmetric);
  entries.push_back({60, 30, 1});
  EXPECT_EQ(Of(Coo(61, 61, entries)).symmetry, SymmetryClass::kNone);
}

TEST(Structure, SeesADenseBatchAsItsNonZerosStacked) {
  const Structure structure =
      Of({.shape = {1, 2}, .values = Elements::Own<int32_t>({1, 0, 0, 1}), .batch = 2});
  EXPECT_EQ(structure.entries, 2);
  EXPECT_EQ(structure.symmetry, std::nullopt);
  EXPECT_THAT(structure.picture.counts, ElementsAre(1, 0, 0, 1));
}

TEST(Structure, PicturesEveryEntryOnceInAGridOfTheMatrixsProportions) {
  EXPECT_THAT(Of(Sparse({{1, 1, 0, 0}, {1, 0, 0, 1}}).array(), 2).picture.counts,
              ElementsAre(3, 1));
  const CanonicalCsr tall = RandomCsr(
      1000, 250, [](int64_t row) { return row % 9; }, DType::kF32, 2);
  const Picture picture = Of(tall.array(), 64).picture;
  EXPECT_EQ(picture.rows, 64);
  EXPECT_EQ(picture.columns, 16);
  EXPECT_EQ(std::reduce(picture.counts.begin(), picture.counts.end()), tall.entries());
  EXPECT_THAT(Of(Coo(1, kMaxExtent, {{0, kMaxExtent - 1, 1}}), 3).picture.counts,
              ElementsAre(0, 0, 1));
}

TEST(Structure, TakesAMatrixWithNoRowsOrNoColumns) {
  EXPECT_THAT(Of(Coo(0, 5, {})).picture.counts, testing::IsEmpty());
  EXPECT_EQ(Of(Coo(5, 0, {})).empty_rows, 5);
  EXPECT_EQ(Of(Coo(0, 0, {})).symmetry, SymmetryClass::kSymmetric);
}

TEST(Structure, RefusesAPictureSizeOutOfRange) {
  for (const int size : {-1, 0, kLargestPicture + 1}) {
    EXPECT_THAT(StructureOf(Sparse({{1}}), size), Fails(reason::kInvalidField, "picture_size"));
  }
}

}  // namespace
}  // namespace sparsewire
