#include "core/two_four.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "core/compress.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using enum DType;
using enum GroupLayout;
using testing::ElementsAre;
using testing::IsNan;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Format k24 = Format::kTwoFour;
constexpr Format k12 = Format::kOneTwo;

absl::StatusOr<Compressed> CompressRows(const Rows& rows, const Compression& how,
                                        DType dtype = kF16) {
  return Compress(Canonical(DenseOf(rows, dtype)), how);
}

Rows RowsOf(const Array& array) { return ToRows(Must(CanonicalCsr::From(array))); }

std::vector<uint8_t> MetaOf(const Array& array) {
  const std::string bytes = BytesOf(array.meta);
  return {bytes.begin(), bytes.end()};
}

Array OneRow(int64_t columns, const std::vector<double>& values, std::vector<uint8_t> meta,
             GroupLayout layout = kPlain) {
  return GroupedArray({1, columns, 4, kF16, layout}, Numbers(kF16, values),
                      Elements::Own(std::vector<int8_t>(meta.begin(), meta.end())));
}

// Few magnitudes, so that there are zeros and ties.
Rows SmallNumbers(int64_t rows, int64_t columns, uint64_t seed) {
  std::mt19937_64 random(seed);
  Rows numbers(rows, std::vector<double>(columns));
  for (auto& row : numbers) {
    for (double& number : row) number = static_cast<double>(random() % 7) - 3;
  }
  return numbers;
}

// Keeps the `n` largest of each `width` columns, the slow way.
Rows KeepLargest(Rows rows, size_t n, size_t width) {
  for (auto& row : rows) {
    const std::vector<double> whole = row;
    for (size_t i = 0; i < row.size(); ++i) {
      size_t ahead = 0;
      for (size_t j = i / width * width; j < std::min(row.size(), (i / width + 1) * width); ++j) {
        ahead += std::pair(std::abs(whole[j]), i) > std::pair(std::abs(whole[i]), j);
      }
      if (ahead >= n) row[i] = 0;
    }
  }
  return rows;
}

void ExpectReport(const CompressionReport& report, const Rows& before, const Rows& after) {
  CompressionReport expected;
  double squares = 0;
  double dropped_squares = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    for (size_t j = 0; j < before[i].size(); ++j) {
      const double dropped = before[i][j] - after[i][j];
      expected.entries_before += before[i][j] != 0;
      expected.entries_after += after[i][j] != 0;
      expected.largest_dropped = std::max(expected.largest_dropped, std::abs(dropped));
      squares += before[i][j] * before[i][j];
      dropped_squares += dropped * dropped;
    }
  }
  EXPECT_EQ(report.entries_before, expected.entries_before);
  EXPECT_EQ(report.entries_after, expected.entries_after);
  EXPECT_EQ(report.largest_dropped, expected.largest_dropped);
  EXPECT_NEAR(report.relative_error, std::sqrt(dropped_squares / squares), 1e-12);
}

TEST(TwoFourCodes, ArePyTorchsForEveryMask) {
  constexpr std::array<unsigned, 16> kTable = {0xE, 8,   9,   4, 0xE, 8,   9,   4,
                                               0xE, 0xC, 0xD, 4, 0xE, 0xC, 0xD, 4};
  for (unsigned mask = 0; mask < 16; ++mask) {
    EXPECT_EQ(CodeOfNonZeros(mask, 4), kTable[mask]);
    EXPECT_EQ(IsLegalCode(mask, 4), std::ranges::count(kTable, mask) > 0);
    if (std::popcount(mask) == 2) {
      EXPECT_EQ(MaskOfCode(kTable[mask], 4), mask);
    }
  }
}

TEST(TwoFourCodes, EachHaveAByteOfTheirOwnInTheCutlassLayout) {
  for (const DType dtype : {kF16, kI8}) {
    const Grouping grouping = {96, 192, 4, dtype, kCutlass};
    std::set<int64_t> offsets;
    for (int64_t row = 0; row < grouping.rows; ++row) {
      for (int64_t pair = 0; pair < grouping.meta_bytes_per_row(); ++pair) {
        offsets.insert(grouping.ByteOffset(row, pair));
      }
    }
    EXPECT_EQ(std::ssize(offsets), grouping.meta_bytes());
    EXPECT_EQ(*offsets.rbegin(), grouping.meta_bytes() - 1);
  }
}

TEST(TwoFour, RefusesAnOverfullGroupUnlessItMayPrune) {
  const Rows row = {{1, 0, 2, 0, 3, 4, 5, 0}};
  EXPECT_THAT(CompressRows(row, {.format = k24}),
              Fails(reason::kOverfullGroup, "row 0, group 1 (columns 4 to 7) has 3 non-zeros"));
  EXPECT_THAT(CompressRows({{0, 0, 0, 0}, {kNan, 1, 2, 0}}, {.format = k24}),
              Fails(reason::kOverfullGroup, "row 1, group 0"));
  EXPECT_THAT(CompressRows({{1, 0, 2, 3}}, {.format = k12}, kF32),
              Fails(reason::kOverfullGroup, "group 1 (columns 2 to 3) has 2 non-zeros, but 1:2"));
  EXPECT_EQ(RowsOf(Must(CompressRows(row, {.format = k24, .prune = Pruning::kMagnitude})).array),
            Rows({{1, 0, 2, 0, 0, 4, 5, 0}}));
  EXPECT_EQ(RowsOf(Must(CompressRows(row, {.format = k24, .prune = Pruning::kPosition})).array),
            Rows({{1, 0, 2, 0, 3, 4, 0, 0}}));
}

TEST(TwoFour, NamesTheFirstOverfullGroupOfALargeMatrix) {
  Rows rows(700, std::vector<double>(400));
  for (const int row : {300, 650}) std::fill_n(rows[row].begin() + 392, 8, 1);
  EXPECT_THAT(CompressRows(rows, {.format = k24}),
              Fails(reason::kOverfullGroup, "row 300, group 98 "));
}

TEST(TwoFour, CountsNegativeZeroAsZeroAndNeverWritesCodeZero) {
  const Array packed =
      Must(CompressRows({{-0.0, -0.0, 7, 8, 0, 0, 0, 9, 0, 0, 0, 0}}, {.format = k24})).array;
  EXPECT_THAT(ToDoubles(packed.values), ElementsAre(7, 8, 0, 9, 0, 0));
  EXPECT_THAT(MetaOf(packed), ElementsAre(0xEE, 0xEE));
}

TEST(TwoFour, RanksNanAboveInfinityAndTheLeastIntegerAboveTheGreatest) {
  const Compression how = {.format = k24, .prune = Pruning::kMagnitude};
  for (const DType dtype : {kF16, kBF16, kF32}) {
    const Compressed kept = Must(CompressRows({{1, kInfinity, -kInfinity, kNan}}, how, dtype));
    EXPECT_THAT(ToDoubles(kept.array.values), ElementsAre(kInfinity, IsNan()));
    EXPECT_EQ(kept.report.largest_dropped, kInfinity);
    const Compressed tied = Must(CompressRows({{kNan, kNan, -kNan, 1, 3, 3, 3, 3}}, how, dtype));
    EXPECT_THAT(MetaOf(tied.array), ElementsAre(0x44));
    EXPECT_THAT(tied.report.largest_dropped, IsNan());
  }
  EXPECT_EQ(RowsOf(Must(CompressRows({{127, 127, -128, 1}}, how, kI8)).array),
            Rows({{127, 0, -128, 0}}));
}

TEST(TwoFour, WritesABitmaskWithTheLeastSignificantBitFirst) {
  const Array packed = Must(CompressRows({{1, 0, 0, 2, 0, 3, 0, 0, 0, 0, 0, 0}},
                                         {.format = k24, .layout = kBitmask}))
                           .array;
  EXPECT_THAT(ToDoubles(packed.values), ElementsAre(1, 2, 3, 0, 0, 0));
  EXPECT_THAT(MetaOf(packed), ElementsAre(0b0110'1001, 0b0000'1100));
}

TEST(TwoFour, KeepsTheLargestAndHasOneCanonicalFormInEveryLayout) {
  int layouts = 0;
  for (const auto& [dtype, format] :
       {std::pair(kF16, k24), {kBF16, k24}, {kI8, k24}, {kF32, k24}, {kF32, k12}}) {
    for (const auto& [m, k] : {std::pair(32, 64), {3, 12}, {9, 1}, {9, 6}, {9, 7}, {9, 9}}) {
      const Rows before = SmallNumbers(m, k, m + k);
      const Rows after = KeepLargest(before, GroupWidthOf(format) / 2, GroupWidthOf(format));
      Compression how = {.format = format, .prune = Pruning::kMagnitude};
      const Array plain = Must(CompressRows(before, how, dtype)).array;
      for (const GroupLayout layout : kGroupLayouts) {
        if (!CheckGrouping({m, k, GroupWidthOf(format), dtype, layout}).ok()) continue;
        SCOPED_TRACE(absl::StrCat(NameOf(dtype), " ", m, " x ", k, " ", NameOf(layout)));
        ++layouts;
        how.layout = layout;
        const Compressed compressed = Must(CompressRows(before, how, dtype));
        ExpectReport(compressed.report, before, after);
        EXPECT_THAT(Must(Expand(compressed.array)), IsSameArray(DenseOf(after, dtype).array()));
        EXPECT_EQ(RowsOf(compressed.array), after);
        EXPECT_THAT(Must(Canonical::From(compressed.array)).parts(), IsSameArray(plain));
        EXPECT_THAT(Must(Convert(Sparse(after, dtype), {.format = format, .layout = layout})),
                    IsSameArray(compressed.array));
      }
    }
  }
  EXPECT_EQ(layouts, 5 * 6 * 2 + 4 + 4 * 2);
}

TEST(TwoFour, ReadsAnyLegalCodeAndKeepsItsOwn) {
  const Array ours = OneRow(4, {5, 0}, {0xE8});
  for (const Array& other : {OneRow(4, {5, 0}, {0xE4}), OneRow(4, {5, 0}, {0x08}),
                             OneRow(4, {5, 0}, {0x09}, kBitmask)}) {
    EXPECT_THAT(Must(CanonicalTwoFour::From(other)).array(), IsSameArray(ours));
  }
  EXPECT_EQ(Must(CanonicalTwoFour::From(ours)).array().values.data(), ours.values.data());
  EXPECT_THAT(Must(CanonicalTwoFour::From(OneRow(1, {5, -0.0}, {0xE8}))).array(),
              IsSameArray(OneRow(1, {5, 0}, {0xE8})));
}

TEST(TwoFour, IsCsrWithEveryKeptPositionInsideTheMatrix) {
  const Array packed =
      Must(CompressRows({{0, 0, 0, 9, 0, 0}, {1, 0, 0, 0, 0, 4}}, {.format = k24})).array;
  const CanonicalCsr csr = Must(CanonicalCsr::From(packed));
  EXPECT_THAT(ToDoubles(csr.array().offsets), ElementsAre(0, 2, 5));
  EXPECT_THAT(ToDoubles(csr.array().column_indices), ElementsAre(2, 3, 0, 2, 5));
  EXPECT_THAT(ToDoubles(csr.values()), ElementsAre(0, 9, 1, 0, 4));
  const Array coo = Must(Convert(Must(Canonical::From(packed)),
                                 {.format = Format::kCoo, .dtype = kF64, .drop_zeros = true}));
  EXPECT_THAT(ToDoubles(coo.values), ElementsAre(9, 1, 4));
}

TEST(TwoFour, RefusesPartsThatBreakARule) {
  for (const uint8_t code : {0, 1, 2, 3, 5, 6, 7, 0xA, 0xB, 0xF}) {
    EXPECT_THAT(
        Expand(OneRow(8, {1, 2, 3, 4}, {static_cast<uint8_t>(code << 4 | 4)})),
        Fails(reason::kInvalidCode, "group 1, but the codes of 2:4 are 4, 8, 9, C, D and E"));
  }
  EXPECT_THAT(Expand(GroupedArray({1, 2, 2, kF32}, Numbers(kF32, {1}), Numbers(kI8, {8}))),
              Fails(reason::kInvalidCode, "the codes of 1:2 are 4 and E"));
  EXPECT_THAT(Expand(OneRow(8, {1, 2, 3, 4}, {0x73}, kBitmask)),
              Fails(reason::kInvalidCode, "meta marks 3 of the columns of row 0, group 1"));
  EXPECT_THAT(Expand(OneRow(6, {1, 2, 3, 4}, {0x84})),
              Fails(reason::kIndexOutOfRange, "row 0, group 1 at a position past the last"));
  EXPECT_THAT(Expand(OneRow(4, {1, 2, 3, 0}, {}, kDense)),
              Fails(reason::kOverfullGroup, "values: row 0, group 0"));
  EXPECT_THAT(Expand(OneRow(8, {1, 2, 3}, {0x44})), Fails(reason::kWrongLength, "values has 3"));
  EXPECT_THAT(Expand(OneRow(8, {1, 2, 3, 4}, {})), Fails(reason::kWrongLength, "meta has 0"));
  Array batch = OneRow(4, {1, 2}, {0xE4});
  batch.batch = 1;
  EXPECT_THAT(Expand(batch),
              Fails(reason::kInvalidField, "batch is set, but a 2:4 array has none"));
}

TEST(TwoFour, RefusesWhatALayoutCannotHoldWithItsRule) {
  EXPECT_THAT(CheckGrouping({16, 32, 4, kF16, kCutlass}),
              Fails(reason::kInvalidShape, "a multiple of 32 rows and of 32 columns"));
  EXPECT_THAT(CheckGrouping({16, 32, 4, kI8, kCutlass}),
              Fails(reason::kInvalidShape, "a multiple of 16 rows and of 64 columns"));
  EXPECT_THAT(CheckGrouping({32, 8, 2, kF32, kCutlass}),
              Fails(reason::kInvalidShape, "a multiple of 32 rows and of 16 columns"));
  EXPECT_THAT(CheckGrouping({32, 32, 4, kF32, kCutlass}), Fails(reason::kDTypeMismatch, "as 1:2"));
  EXPECT_THAT(CheckGrouping({1, 6, 4, kF16, kBitmask}), Fails(reason::kInvalidShape, "4 columns"));
  EXPECT_THAT(CheckGrouping({1, 4, 2, kF32, kBitmask}), Fails(reason::kInvalidField, "not 1:2"));
  EXPECT_THAT(CheckGrouping({1, 4, 2, kF16}), Fails(reason::kDTypeMismatch, "holds f32, not f16"));
  EXPECT_THAT(CheckGrouping({1, 4, 4, kF64}), Fails(reason::kDTypeMismatch, "not f64"));
  EXPECT_THAT(CheckGrouping({kMaxExtent, kMaxExtent}), Fails(reason::kTooLarge, "at most"));
}

TEST(Pruning, DropsWhatIsAtMostTheThreshold) {
  const Rows before = {{0.5, -2, 0}, {-0.25, 1, 0.75}};
  const Rows after = {{0, -2, 0}, {0, 1, 0.75}};
  const Compressed dense = Must(CompressRows(before, {.threshold = 0.5}));
  EXPECT_THAT(dense.array, IsSameArray(DenseOf(after, kF16).array()));
  ExpectReport(dense.report, before, after);
  const Compressed sparse = Must(Compress(Sparse(before, kC64), {.threshold = 0.5}));
  EXPECT_THAT(sparse.array, IsSameArray(Sparse(after, kC64).array()));
  EXPECT_EQ(sparse.report.bytes_before - sparse.report.bytes_after, 2 * (8 + 4));
}

TEST(Pruning, KeepsTheTopOfEachRowWithTiesToTheLowerColumn) {
  const Rows before = SmallNumbers(40, 30, 1);
  for (const int64_t n : {0, 1, 7, 29, 30, 1000}) {
    const Rows after = KeepLargest(before, n, 30);
    for (const Canonical& source : {Canonical(DenseOf(before, kI8)), Canonical(Sparse(before))}) {
      const Compressed pruned = Must(Compress(source, {.top_n = n, .format = Format::kCsc}));
      EXPECT_EQ(RowsOf(pruned.array), after);
      EXPECT_EQ(pruned.array.values.size(), pruned.report.entries_after);
      ExpectReport(pruned.report, before, after);
    }
  }
}

TEST(Pruning, KeepsNanAndMeasuresHugeValues) {
  EXPECT_THAT(
      ToDoubles(
          Must(CompressRows({{kInfinity, 1, kNan}}, {.threshold = 2, .top_n = 1})).array.values),
      ElementsAre(0, 0, IsNan()));
  EXPECT_DOUBLE_EQ(Must(CompressRows({{3e200, 4e200}}, {.top_n = 1}, kF64)).report.relative_error,
                   0.6);
}

TEST(Pruning, ReportsAllItsStepsTogether) {
  const Rows before = {{1, 6, 5, 4, 3, 2, 0, 0}};
  const Compressed pruned = Must(CompressRows(
      before, {.threshold = 1, .top_n = 4, .format = k24, .prune = Pruning::kMagnitude}));
  const Rows after = {{0, 6, 5, 0, 3, 0, 0, 0}};
  EXPECT_EQ(RowsOf(pruned.array), after);
  ExpectReport(pruned.report, before, after);
}

TEST(Pruning, RefusesOptionsThatMeanNothing) {
  const auto fails = [](const char* text) { return Fails(reason::kInvalidField, text); };
  EXPECT_THAT(CompressRows({{1}}, {}), fails("neither threshold nor top_n"));
  EXPECT_THAT(CompressRows({{1}}, {.threshold = kNan}), fails("threshold is nan"));
  EXPECT_THAT(CompressRows({{1}}, {.top_n = -1}), fails("top_n is -1"));
  EXPECT_THAT(CompressRows({{1}}, {.top_n = 1, .prune = Pruning::kPosition}),
              fails("prune is position"));
  EXPECT_THAT(CompressRows({{1}}, {.top_n = 1, .layout = kCutlass}), fails("layout is set"));
  EXPECT_THAT(CheckCompression({Format::kDense, kF16, {4, 4}, 2}, {.format = k24}),
              Fails(reason::kInvalidShape, "the source is a batch"));
}

}  // namespace
}  // namespace sparsewire
