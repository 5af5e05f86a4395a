#include "core/canonical_csr.h"

#include <algorithm>
#include <map>
#include <random>

#include "core/canonical.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using Indices = std::vector<int32_t>;

Indices ToVector(std::span<const int32_t> indices) { return {indices.begin(), indices.end()}; }

absl::StatusOr<CanonicalCsr> TwoByThree(const Indices& offsets, const Indices& columns) {
  return CanonicalCsr::From(CsrView(2, 3, offsets, columns, std::vector<float>{1, 2}));
}

TEST(CanonicalCsr, SortsCooGivenInAnyOrder) {
  const CanonicalCsr a =
      Must(CanonicalCsr::From(Coo(3, 3, {{2, 0, 5}, {0, 1, 2}, {1, 2, 3}, {0, 0, 1}})));
  EXPECT_THAT(ToVector(a.offsets()), ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(ToVector(a.column_indices()), ElementsAre(0, 1, 2, 0));
  EXPECT_THAT(ToDoubles(a.values()), ElementsAre(1, 2, 3, 5));
}

TEST(CanonicalCsr, AddsMoreDuplicatesThanTheMatrixHasPlaces) {
  const CanonicalCsr a = Must(CanonicalCsr::From(
      CsrView(1, 2, Indices{0, 3}, Indices{1, 1, 1}, std::vector<double>{1, 2, 4})));
  EXPECT_EQ(a.entries(), 1);
  EXPECT_EQ(ToRows(a), Rows({{0, 7}}));
}

TEST(CanonicalCsr, AddsDuplicatesInAWideTypeAndRoundsOnce) {
  const Array coo = Coo(1, 1, {{0, 0, 1e8}, {0, 0, 1}, {0, 0, -1e8}}, DType::kF32);
  EXPECT_EQ(ToRows(Must(CanonicalCsr::From(coo))), Rows({{1}}));
}

TEST(CanonicalCsr, KeepsExplicitZerosAndSumsThatCancel) {
  EXPECT_EQ(Must(CanonicalCsr::From(Coo(1, 2, {{0, 0, 0}, {0, 1, 1}, {0, 1, -1}}))).entries(), 2);
}

TEST(CanonicalCsr, SharesOwnedMemoryThatIsCanonicalAndCopiesBorrowedMemory) {
  const CanonicalCsr a = Sparse({{1, 2}, {0, 3}});
  EXPECT_EQ(Must(CanonicalCsr::From(a.array())).values().data(), a.values().data());
  const Array view = CsrView(2, 2, a.offsets(), a.column_indices(), a.values().As<double>());
  EXPECT_NE(Must(CanonicalCsr::From(view)).values().data(), a.values().data());
}

TEST(CanonicalCsr, LeavesItsInputAsItWas) {
  const Array csr = CsrArray(1, 3, Numbers(DType::kI32, {0, 3}), Numbers(DType::kI32, {2, 0, 2}),
                             Numbers(DType::kF32, {1, 2, 3}));
  EXPECT_EQ(ToRows(Must(CanonicalCsr::From(csr))), Rows({{2, 0, 4}}));
  EXPECT_THAT(ToDoubles(csr.offsets), ElementsAre(0, 3));
  EXPECT_THAT(ToDoubles(csr.column_indices), ElementsAre(2, 0, 2));
  EXPECT_THAT(ToDoubles(csr.values), ElementsAre(1, 2, 3));
}

TEST(CanonicalCsr, NamesTheFirstFaultInAMalformedStructure) {
  EXPECT_THAT(TwoByThree({0, 1, 2}, {0, 3}),
              Fails(reason::kIndexOutOfRange, "column_indices[1] is 3, but the matrix has 3"));
  EXPECT_THAT(TwoByThree({0, 1, 2}, {-1, 7}),
              Fails(reason::kIndexOutOfRange, "column_indices[0] is -1"));
  EXPECT_THAT(TwoByThree({0, 3, 2}, {0, 1}),
              Fails(reason::kInvalidOffsets, "offsets[2] is 2, below offsets[1], which is 3"));
  EXPECT_THAT(TwoByThree({1, 1, 2}, {0, 1}), Fails(reason::kInvalidOffsets, "offsets[0] is 1"));
  EXPECT_THAT(TwoByThree({0, 1, 1}, {0, 1}),
              Fails(reason::kInvalidOffsets, "number of entries, 2"));
  EXPECT_THAT(TwoByThree({0, 2}, {0, 1}), Fails(reason::kWrongLength, "offsets has 2 elements"));
  EXPECT_THAT(TwoByThree({0, 1, 2}, {0}), Fails(reason::kWrongLength, "column_indices has 1"));
  EXPECT_THAT(CanonicalCsr::From(Coo(2, 2, {{2, 0, 1}})),
              Fails(reason::kIndexOutOfRange, "row_indices[0] is 2"));
}

TEST(CanonicalCsr, DoesNotWrapA64BitIndex) {
  EXPECT_THAT(CanonicalCsr::From(Coo(1, 10, {{0, (int64_t{1} << 32) + 5, 1}})),
              Fails(reason::kIndexOutOfRange, "4294967301"));
}

TEST(CanonicalCsr, RefusesExtentsThatAreNegativeOrTooLarge) {
  EXPECT_THAT(CanonicalCsr::From(Coo(-1, 1, {})), Fails(reason::kInvalidShape, "shape[0] is -1"));
  EXPECT_THAT(CanonicalCsr::From(Coo(1, kMaxExtent + 1, {})),
              Fails(reason::kTooLarge, "shape[1] is 2147483648"));
}

TEST(CanonicalCsr, GivesEmptyMatricesValidOffsets) {
  const CanonicalCsr a = Must(CanonicalCsr::From(Coo(0, 3, {})));
  EXPECT_THAT(ToVector(a.offsets()), ElementsAre(0));
  EXPECT_THAT(ToVector(a.Transposed().offsets()), ElementsAre(0, 0, 0, 0));
}

TEST(CanonicalCsr, AgreesWithAMapOnSeededShufflesWithDuplicates) {
  for (const int count : {10, 1000, 100'000}) {
    std::mt19937 random(count);
    std::vector<Entry> entries;
    std::map<std::pair<int64_t, int64_t>, double> sums;
    for (int i = 0; i < count; ++i) {
      const Entry entry = {int64_t(random() % 700), int64_t(random() % 90), double(random() % 9)};
      entries.push_back(entry);
      sums[{entry.row, entry.column}] += entry.value;
    }
    std::vector<double> values;
    Indices columns;
    for (const auto& [place, sum] : sums) {
      columns.push_back(static_cast<int32_t>(place.second));
      values.push_back(sum);
    }
    const CanonicalCsr a = Must(CanonicalCsr::From(Coo(700, 90, entries)));
    EXPECT_EQ(ToVector(a.column_indices()), columns);
    EXPECT_EQ(ToDoubles(a.values()), values);

    const CanonicalCsr twice = a.Transposed().Transposed();
    EXPECT_THAT(ToVector(twice.offsets()), ElementsAreArray(ToVector(a.offsets())));
    EXPECT_EQ(ToDoubles(twice.values()), values);
  }
}

TEST(CanonicalCsr, Transposes) {
  EXPECT_EQ(ToRows(Sparse({{1, 0, 2}, {0, 3, 4}}).Transposed()), Rows({{1, 0}, {0, 3}, {2, 4}}));
}

TEST(Canonical, KeepsNoRoomAliveBeyondItsEntries) {
  std::vector<std::weak_ptr<void>> buffers;
  const auto hundred = [&]<typename T>(T value) {
    const auto numbers = std::make_shared<std::vector<T>>(100, value);
    buffers.push_back(numbers);
    return Elements(kDTypeOf<T>, Buffer({numbers, numbers->data()}, 100 * sizeof(T)));
  };
  const Canonical dense =
      Must(Canonical::From({.shape = {1}, .strides = {1}, .values = hundred(1.0)}));
  Array padded = CsrArray(1, 1, Elements::Own(std::vector{0, 1}), hundred(0), hundred(1.0));
  padded.padded = true;
  const Canonical sparse = Must(Canonical::From(std::exchange(padded, {})));
  EXPECT_EQ(dense.entries() + sparse.entries(), 2);
  for (const std::weak_ptr<void>& buffer : buffers) EXPECT_TRUE(buffer.expired());
}

}  // namespace
}  // namespace sparsewire
