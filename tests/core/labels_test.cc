#include "core/labels.h"

#include <algorithm>
#include <random>

#include "core/compress.h"
#include "core/convert.h"
#include "core/transpose.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using enum DType;

const Labels kPeople = Labels::OfTexts({"ann", "", "Zoë"});
const Labels kYears = Labels::OfIntegers({2026, -1, int64_t{1} << 62, 0});

Array Labelled(std::optional<Labels> rows = kPeople, std::optional<Labels> columns = kYears) {
  Array array = Coo(3, 4, {{2, 3, 1}, {0, 1, 2}}, kF32);
  array.row_labels = std::move(rows);
  array.column_labels = std::move(columns);
  return array;
}

TEST(Labels, AreSelectedInAnyOrderIntoTheBytesForetold) {
  const std::vector<int32_t> positions = {2, 0, 2};
  EXPECT_EQ(kPeople.Select(positions), Labels::OfTexts({"Zoë", "ann", "Zoë"}));
  EXPECT_EQ(kYears.Select(positions), Labels::OfIntegers({1LL << 62, 2026, 1LL << 62}));
  for (const Labels& labels : {kPeople, kYears}) {
    EXPECT_EQ(labels.BytesToSelect(positions), labels.Select(positions).bytes());
    EXPECT_EQ(labels.Select({}).kind(), labels.kind());
  }
}

TEST(LabelIndex, FindsEachOfItsLabelsAndNoOther) {
  std::mt19937_64 random(1);
  std::vector<int64_t> integers(20'000);
  std::vector<std::string> texts;
  std::ranges::generate(integers, random);
  texts.reserve(integers.size());
  for (const int64_t integer : integers) texts.push_back(absl::StrCat(integer));
  std::vector<int32_t> half(integers.size() / 2);
  for (int32_t at = 0; int32_t & position : half) position = 2 * at++;
  for (const Labels& all : {Labels::OfIntegers(integers), Labels::OfTexts(texts)}) {
    const LabelIndex index = Must(LabelIndex::From(all.Select(half)));
    for (int32_t at = 0; at < all.size(); ++at) {
      ASSERT_EQ(index.Find(all, at), at % 2 == 0 ? std::optional(at / 2) : std::nullopt);
    }
  }
}

TEST(LabelIndex, WidensAndCopiesWhatTheCallerLent) {
  std::vector<int32_t> lent = {7, 5};
  const LabelIndex index = Must(LabelIndex::From({Elements::Borrow(lent)}));
  lent[0] = 0;
  EXPECT_EQ(index.labels(), Labels::OfIntegers({7, 5}));
  EXPECT_EQ(index.labels().values.dtype(), kI64);
}

TEST(Labels, OfASquareAreKeptOnceIfRowsAndColumnsAgree) {
  Array square = Coo(3, 3, {});
  square.row_labels = kPeople;
  square.column_labels = Labels::OfTexts({"ann", "", "Zoë"});
  const AxisLabels same = Must(AxisLabels::Of(square));
  EXPECT_TRUE(same.rows->IsSameAs(*same.columns));
  square.column_labels = Labels::OfTexts({"", "ann", "Zoë"});
  const AxisLabels other = Must(AxisLabels::Of(square));
  EXPECT_FALSE(other.rows->IsSameAs(*other.columns));
}

TEST(Labels, ThatAreNotValidAreRefusedNamingThePlace) {
  const auto with = [](Labels rows) { return Canonical::From(Labelled(std::move(rows))); };
  const Elements bytes = Labels::OfTexts({"abc"}).values;
  EXPECT_THAT(with(kYears), Fails(reason::kWrongLength, "has 4 labels, but the array has 3 rows"));
  EXPECT_THAT(with(Labels::OfTexts({"a\n", "b", "a\n"})),
              Fails(reason::kInvalidField, R"(holds "a\n" as label 0 and as label 2)"));
  EXPECT_THAT(with(Labels::OfTexts({"a", "\xc3", "\xa9"})),
              Fails(reason::kInvalidField, R"("\xc3" as label 1, which is not UTF-8)"));
  EXPECT_THAT(with({bytes, Numbers(kI32, {0, 2, 1, 3})}),
              Fails(reason::kInvalidOffsets, "row_labels.offsets[2] is 1"));
  EXPECT_THAT(with({bytes, Numbers(kI64, {0, 1, 2, 4})}),
              Fails(reason::kInvalidOffsets, "row_labels.offsets[3] is 4"));
  EXPECT_THAT(with({bytes}), Fails(reason::kDTypeMismatch, "texts need offsets"));
  EXPECT_THAT(with({Numbers(kF64, {1, 2, 3})}), Fails(reason::kDTypeMismatch, "values is f64"));
  EXPECT_THAT(with({bytes, Numbers(kF32, {0, 1, 2, 3})}),
              Fails(reason::kDTypeMismatch, "offsets is f32"));
  EXPECT_THAT(
      Canonical::From({.shape = {1}, .values = Numbers(kF32, {1}), .column_labels = kYears}),
      Fails(reason::kInvalidField, "a vector has only row_labels"));
}

TEST(Labels, SurviveConversionCompressionAndTransposition) {
  const Canonical source = Must(Canonical::From(Labelled()));
  EXPECT_FALSE(source.parts().row_labels || source.parts().column_labels);
  std::vector<Array> results = {Must(Convert(source, {.format = Format::kTwoFour})),
                                Must(Compress(source, {.top_n = 1})).array,
                                Must(Compress(source, {.format = Format::kTwoFour})).array};
  for (const Format format : kFormats) {
    results.push_back(Must(
        Convert(source, {.format = format,
                         .block_shape = std::vector<int64_t>(format == Format::kBsr ? 2 : 0, 1)})));
  }
  for (const Array& result : results) {
    EXPECT_EQ(result.row_labels, kPeople);
    EXPECT_EQ(result.column_labels, kYears);
    const Canonical transposed = Must(Transposed(Must(Canonical::From(result))));
    EXPECT_EQ(transposed.labels().rows->labels(), kYears);
    EXPECT_EQ(transposed.labels().columns->labels(), kPeople);
  }
}

TEST(Labels, DoNotCountInTheReportOfACompression) {
  const auto bytes_after = [](const Array& array) {
    return Must(Compress(Must(Canonical::From(array)), {.top_n = 1})).report.bytes_after;
  };
  EXPECT_EQ(bytes_after(Labelled()), bytes_after(Labelled(std::nullopt, std::nullopt)));
}

}  // namespace
}  // namespace sparsewire
