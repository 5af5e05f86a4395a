#include "core/convert.h"

#include <random>

#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using enum Format;

absl::StatusOr<Array> To(const Array& array, const Conversion& conversion) {
  ASSIGN_OR_RETURN(const Canonical canonical, Canonical::From(array));
  return Convert(canonical, conversion);
}

Elements Indices(const std::vector<double>& indices) { return Numbers(DType::kI32, indices); }

Rows RowsOf(const Array& array) { return ToRows(Must(CanonicalCsr::From(array))); }

TEST(Convert, ListsBlockColumnsInOrder) {
  const Array bsr =
      Must(To(Coo(2, 4, {{0, 3, 1}, {1, 0, 2}}), {.format = kBsr, .block_shape = {2, 2}}));
  EXPECT_THAT(ToDoubles(bsr.offsets), ElementsAre(0, 2));
  EXPECT_THAT(ToDoubles(bsr.column_indices), ElementsAre(0, 1));
  EXPECT_THAT(ToDoubles(bsr.values), ElementsAre(0, 0, 2, 0, 0, 1, 0, 0));
  EXPECT_EQ(Must(To(bsr, {kCsr})).values.size(), 8) << "every position of a block is stored";
  EXPECT_EQ(Must(To(bsr, {.format = kCsr, .drop_zeros = true})).values.size(), 2);
}

TEST(Convert, GivesEmptyResultsValidOffsets) {
  EXPECT_THAT(ToDoubles(Must(To(Coo(0, 3, {}), {kCsc})).offsets), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(ToDoubles(Must(To(Coo(0, 0, {}), {kCsc})).offsets), ElementsAre(0));
}

TEST(Convert, PadsToACapacityAndStatesTheTrueCount) {
  const Array dense = DenseOf({{0, 5}, {0, 6}}).array();
  for (Format format : {kCoo, kCsr, kCsc}) {
    const Array padded = Must(To(dense, {.format = format, .capacity = 4}));
    EXPECT_THAT(ToDoubles(padded.values), ElementsAre(5, 6, 0, 0));
    EXPECT_THAT(padded.entries, ElementsAre(2));
    EXPECT_THAT(Must(To(padded, {})), IsSameArray(Must(To(dense, {kCsr}))));
  }
  EXPECT_THAT(To(dense, {.format = kCsr, .capacity = 1}),
              Fails(reason::kWrongLength, "has 2 entries"));
  const Array cut = Must(To(dense, {.format = kCsr, .capacity = 1, .truncate = true}));
  EXPECT_THAT(ToDoubles(cut.offsets), ElementsAre(0, 1, 1));
  EXPECT_THAT(ToDoubles(cut.values), ElementsAre(5));
}

TEST(Convert, IgnoresIncomingPaddingOnlyWhenToldOfIt) {
  Array coo = Coo(2, 2, {{0, 1, 5}, {2, 2, 9}, {1, 2, 9}});
  Array csr = CsrArray(2, 2, Indices({0, 1, 1}), Indices({1, 7}), Numbers(DType::kF64, {5, 9}));
  EXPECT_THAT(To(coo, {}), Fails(reason::kIndexOutOfRange, "row_indices[1] is 2"));
  EXPECT_THAT(To(csr, {}), Fails(reason::kInvalidOffsets, "offsets[2] is 1"));
  coo.padded = csr.padded = true;
  EXPECT_EQ(RowsOf(coo), Rows({{0, 5}, {0, 0}}));
  EXPECT_EQ(RowsOf(csr), Rows({{0, 5}, {0, 0}}));
  for (const int64_t row : {-1, 3}) {
    Array bad = Coo(2, 2, {{row, 0, 1}});
    bad.padded = true;
    EXPECT_THAT(To(bad, {}), Fails(reason::kIndexOutOfRange, "row_indices[0]"));
  }
}

TEST(Convert, TakesItemsOfDifferentSizesAndNamesTheOneAtFault) {
  Array batch = CsrArray(2, 2, Indices({0, 2, 2, 0, 0, 1}), Indices({0, 1, 1}),
                         Numbers(DType::kF64, {1, 2, 4}));
  batch.batch = 2;
  EXPECT_THAT(To(batch, {}), Fails(reason::kWrongLength, "need batch_offsets"));
  batch.batch_offsets = Indices({0, 2, 3});
  EXPECT_EQ(RowsOf(batch), Rows({{1, 2}, {0, 0}, {0, 0}, {0, 4}}));
  EXPECT_THAT(Must(To(batch, {})), IsSameArray(batch));
  batch.column_indices = Indices({0, 1, 2});
  EXPECT_THAT(To(batch, {}), Fails(reason::kIndexOutOfRange, "in item 1 of the batch"));
  batch.batch_offsets = Indices({0, 4, 3});
  EXPECT_THAT(To(batch, {}), Fails(reason::kInvalidOffsets, "batch_offsets[2] is 3"));
}

TEST(Convert, CastsAndDropsZerosOnlyOnRequest) {
  const Array coo = Coo(1, 3, {{0, 0, 0}, {0, 1, 1e-30}, {0, 2, 1 + 0x1p-12}});
  EXPECT_THAT(ToDoubles(Must(To(coo, {})).values), ElementsAre(0, 1e-30, 1 + 0x1p-12));
  EXPECT_THAT(ToDoubles(Must(To(coo, {.dtype = DType::kF16})).values), ElementsAre(0, 0, 1));
  EXPECT_THAT(ToDoubles(Must(To(coo, {.dtype = DType::kF16, .drop_zeros = true})).values),
              ElementsAre(1));
  EXPECT_THAT(To(coo, {.dtype = DType::kI8}),
              Fails(reason::kDTypeMismatch, "values[1] is 1e-30, which i8"));
  EXPECT_THAT(To(Coo(1, 1, {{0, 0, 1e5}}), {.dtype = DType::kF16}),
              Fails(reason::kDTypeMismatch, "100000"));
}

TEST(Convert, RefusesDuplicatesWhoseSumOverflows) {
  EXPECT_THAT(To(Coo(1, 1, {{0, 0, 6e4}, {0, 0, 6e4}}, DType::kF16), {}),
              Fails(reason::kDTypeMismatch, "add up to 120000, which f16"));
  EXPECT_THAT(To(Coo(1, 2, {{0, 1, 100}, {0, 1, 100}}, DType::kI8), {}),
              Fails(reason::kDTypeMismatch, "row 0, column 1 add up to 200"));
}

TEST(Convert, TellsItsGuardOfEveryBlockEvenThoseThatItWillCutOff) {
  const ResultGuard refuse = [](int64_t bytes) {
    return Error(reason::kTooLarge, bytes, " bytes");
  };
  const Conversion first_block = {
      .format = kBsr, .block_shape = {1, 1000}, .capacity = 1, .truncate = true};
  const Canonical a = Must(Canonical::From(Coo(2, 1000, {{0, 0, 1}, {1, 0, 1}})));
  EXPECT_THAT(Convert(a, first_block, Recoder::Host(), refuse),
              Fails(reason::kTooLarge, "16020 bytes"));
}

TEST(Convert, GivesEachItemOfABatchTheOneThatTheyShare) {
  Array shared = CscArray(2, 2, Indices({0, 1, 2}), Indices({1, 0}), Numbers(DType::kF64, {3, 4}));
  shared.batch_stride = 0;
  shared.batch = 2;
  EXPECT_EQ(RowsOf(shared), Rows({{0, 4}, {3, 0}, {0, 4}, {3, 0}}));
  shared.batch = 0;
  EXPECT_EQ(RowsOf(shared), Rows());
}

TEST(Convert, BuildsNothingForAnEmptyBatchOfHugeItems) {
  Array empty = Coo(kMaxExtent, kMaxExtent, {});
  empty.batch = 0;
  EXPECT_TRUE(Must(To(empty, {kCsc})).offsets.empty());
}

TEST(Convert, RefusesOptionsThatDoNotSuitTheResult) {
  const Array a = Coo(4, 6, {});
  EXPECT_THAT(To(a, {kBsr}), Fails(reason::kInvalidShape, "block_shape has 0 extents"));
  EXPECT_THAT(To(a, {.format = kBsr, .block_shape = {3, 3}}),
              Fails(reason::kInvalidShape, "must divide"));
  EXPECT_THAT(To(a, {.format = kBsr, .block_shape = {0, 1}}),
              Fails(reason::kInvalidShape, "must divide"));
  EXPECT_THAT(To(a, {.block_shape = {2, 2}}), Fails(reason::kInvalidField, "block_shape is set"));
  EXPECT_THAT(To(a, {.format = kDense, .capacity = 1}),
              Fails(reason::kInvalidField, "capacity is set"));
  EXPECT_THAT(To(a, {.capacity = kSaturated}), Fails(reason::kTooLarge, "capacity is"));
  EXPECT_THAT(To(a, {.truncate = true}), Fails(reason::kInvalidField, "capacity is not"));
  EXPECT_THAT(To(a, {.index_dtype = DType::kF32}), Fails(reason::kDTypeMismatch, "index_dtype"));
}

TEST(Convert, RoundTripsSeededArraysThroughEveryPairOfFormats) {
  std::mt19937_64 random(3);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int round = 0; round < 140; ++round) {
    SCOPED_TRACE(round);
    const std::vector<int64_t> block = {1 + below(3), 1 + below(3)};
    Outline outline = {.shape = {block[0] * below(5), block[1] * below(5)}};
    if (below(2) == 0) outline.batch = below(4);
    const CanonicalCsr stacked = RandomCsr(
        outline.items() * outline.rows(), outline.columns(), [&](int64_t) { return below(4); },
        kDTypes[round % 7], round);
    const Array start = Must(Convert(Canonical(outline, stacked), {.drop_zeros = true}));
    const auto some_way_to = [&](Format format) {
      Conversion conversion = {format};
      if (format == kDense) return conversion;
      if (format == kBsr) conversion.block_shape = block;
      if (below(2) == 0) conversion.index_dtype = DType::kI64;
      if (below(2) == 0) conversion.capacity = outline.rows() * outline.columns() + below(3);
      return conversion;
    };
    for (Format first : kFormats) {
      for (Format second : kFormats) {
        const Array there = Must(To(Must(To(start, some_way_to(first))), some_way_to(second)));
        ASSERT_THAT(Must(To(there, {.format = kCsr, .drop_zeros = true})), IsSameArray(start))
            << NameOf(first) << " to " << NameOf(second);
      }
    }
  }
}

}  // namespace
}  // namespace sparsewire
