#include <numeric>
#include <random>
#include <set>

#include "tests/server/ops/computing.h"
#include "tests/support/same_array.h"

namespace sparsewire {
namespace {

using enum DType;
using ::testing::DoubleNear;
using ::testing::ElementsAre;

Array With(Array array, std::optional<Labels> rows, std::optional<Labels> columns) {
  array.row_labels = std::move(rows);
  array.column_labels = std::move(columns);
  return array;
}

// A vector.
Array Weights(const Labels& labels, const std::vector<double>& weights) {
  return {.shape = {labels.size()}, .values = Numbers(kF64, weights), .row_labels = labels};
}

Array Named(const std::vector<std::string>& names) {
  return Weights(Labels::OfTexts(names), std::vector<double>(names.size(), 1));
}

Array Numbered(const std::vector<int64_t>& ids) {
  return Weights(Labels::OfIntegers(ids), std::vector<double>(ids.size(), 1));
}

class Labelled : public Computing {
 protected:
  void Keep(const char* name, const Array& array) { ASSERT_OK(Put(rig_->context, {name}, array)); }

  // Terms by documents.
  void KeepIndex() {
    Keep("a", With(Sparse({{3, 0, 1}, {0, 2, 4}}).array(), Labels::OfTexts({"fig", "yam"}),
                   Labels::OfIntegers({70, 10, 40})));
  }

  void KeepRing() {
    Keep("a", With(Sparse({{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}).array(), people_, people_));
  }

  template <typename Request>
  absl::StatusOr<OpResult> Run(Request request, Delivery delivery = {}) {
    return Start(std::move(request), std::move(delivery)).get();
  }

  std::optional<Labels> HitsOf(TopKInputs request) { return Must(Run(std::move(request))).labels; }

  const Reference a_ = {"a"};
  const Labels people_ = Labels::OfTexts({"ann", "bob", "cy"});
};

TEST_P(Labelled, QueriesAndFiltersGiveWhatTheirPositionsGive) {
  constexpr int32_t kSide = 300;
  std::vector<int32_t> order(kSide);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::string> names(kSide);
  std::ranges::transform(order, names.begin(),
                         [](int32_t at) { return absl::StrCat("item ", at); });
  const Labels labels = Labels::OfTexts(names);
  std::ranges::shuffle(order, std::mt19937(1));
  // Its column j stands for A's order[j].
  const auto shuffled = [&](const CanonicalCsr& rows) {
    std::vector<int32_t> columns;
    for (const int32_t column : rows.column_indices()) {
      columns.push_back(static_cast<int32_t>(std::ranges::find(order, column) - order.begin()));
    }
    Array array = With(rows.array(), std::nullopt, labels.Select(order));
    array.column_indices = Elements::Own(std::move(columns));
    return array;
  };
  const auto random = [](int64_t rows, int64_t length, uint64_t seed) {
    return RandomCsr(
        rows, kSide, [=](int64_t row) { return (row + 1) * length % 200; }, kF32, seed);
  };
  Keep("a", With(random(kSide, 7, 1).array(), labels, labels));
  const CanonicalCsr queries = random(20, 10, 2);
  const CanonicalCsr exclude = random(20, 30, 3);
  const CanonicalCsr allow = random(1, 150, 4);
  for (const Op op : {Op::kNone, Op::kTranspose}) {
    const OpResult by_position =
        Must(Run(TopKInputs{a_, op, queries.array(), 9, exclude.array(), allow.array()}));
    const OpResult by_label =
        Must(Run(TopKInputs{a_, op, shuffled(queries), 9, shuffled(exclude), shuffled(allow)}));
    const auto& hits = std::get<Array>(by_position.value);
    EXPECT_GT(hits.values.size(), 100);
    EXPECT_THAT(std::get<Array>(by_label.value), IsSameArray(hits));
    EXPECT_EQ(by_label.labels, labels.Select(hits.column_indices.As<int32_t>()));
  }
}

TEST_P(Labelled, ATransposeTakesTheLabelsOfTheColumnsAndGivesThoseOfTheRows) {
  KeepIndex();
  EXPECT_EQ(HitsOf({a_, Op::kNone, Named({"yam", "fig"}), 2}), Labels::OfIntegers({40, 70}));
  EXPECT_EQ(HitsOf({a_, Op::kTranspose, Numbered({40}), 2}), Labels::OfTexts({"yam", "fig"}));
  EXPECT_FALSE(HitsOf({.a = a_, .queries = Named({"fig"}), .k = 2, .omit_labels = true}));
}

TEST_P(Labelled, AStoredFilterMeansTheSameToAVersionWithOtherPositions) {
  KeepIndex();
  Keep("sold", Numbered({40}));
  const TopKInputs search = {a_, Op::kNone, Named({"fig"}), 2, Reference{"sold"}};
  EXPECT_EQ(HitsOf(search), Labels::OfIntegers({70}));
  Keep("a", With(Sparse({{9, 5, 0, 1}}).array(), Labels::OfTexts({"fig"}),
                 Labels::OfIntegers({40, 20, 10, 70})));
  EXPECT_EQ(HitsOf(search), Labels::OfIntegers({20, 70}));
}

TEST_P(Labelled, ExclusionsThatAreLabelledForOtherQueriesAreRefused) {
  KeepRing();
  const Array seen =
      With(Sparse({{1, 0, 0}, {0, 1, 0}}).array(), Labels::OfIntegers({1, 2}), people_);
  EXPECT_EQ(HitsOf({a_, Op::kNone, seen, 1, seen}), Labels::OfTexts({"bob", "cy"}));
  EXPECT_THAT(
      Run(TopKInputs{a_, Op::kNone, seen, 1, With(seen, Labels::OfIntegers({2, 1}), people_)}),
      Fails(reason::kShapeMismatch, "the rows of exclude have other labels"));
}

TEST_P(Labelled, AnUnknownLabelIsNamedUnlessItIsSkippedOrHasNoEntry) {
  KeepIndex();
  TopKInputs search = {a_, Op::kNone, Named({"kiwi\n", "fig"}), 2};
  EXPECT_THAT(Run(search), Fails(reason::kUnknownLabel,
                                 R"(queries names "kiwi\n", which is not among the rows of "a")"));
  search.queries = Weights(Labels::OfTexts({"kiwi", "fig"}), {0, 1});
  EXPECT_EQ(HitsOf(search), Labels::OfIntegers({70, 40}));
  search.allow = Numbered({5, 40});
  EXPECT_THAT(Run(search),
              Fails(reason::kUnknownLabel, "allow names 5, which is not among the columns"));
  search.skip_unknown = true;
  search.queries = Named({"kiwi", "fig"});
  EXPECT_EQ(HitsOf(search), Labels::OfIntegers({40}));
  search.allow = Numbered({5});
  EXPECT_EQ(HitsOf(search), Labels::OfIntegers({}));
}

TEST_P(Labelled, LabelsOfAnotherKindOrForAnAxisWithoutAnyAreRefused) {
  KeepIndex();
  EXPECT_THAT(Run(TopKInputs{.a = a_, .queries = Numbered({1}), .k = 1, .skip_unknown = true}),
              Fails(reason::kDTypeMismatch, R"(the rows of "a" have text labels, such as "fig")"));
  EXPECT_EQ(HitsOf({a_, Op::kNone, Numbered({}), 1}), Labels::OfIntegers({}));
  Store(Sparse({{1}}));
  EXPECT_THAT(Run(TopKInputs{a_, Op::kNone, Named({"fig"}), 1}),
              Fails(reason::kInvalidField, R"(queries has labels, but the rows of "a" have none)"));
}

TEST_P(Labelled, LabelsThatTheReplyCannotHoldAreLeftOutAndSaidToBe) {
  Keep("a", With(Sparse({{1}}).array(), std::nullopt, Labels::OfTexts({std::string(1000, 'x')})));
  const Delivery small = {.check_size = [](int64_t bytes, DType) {
    return bytes <= 1000 ? absl::OkStatus() : Error(reason::kTooLarge, "no room");
  }};
  for (const OpResult& result :
       {Must(Run(TopKInputs{a_, Op::kNone, Sparse({{1}}).array(), 1}, small)),
        Must(Run(PageRankInputs{a_}, small))}) {
    EXPECT_THAT(ToDoubles(std::get<Array>(result.value).values), ElementsAre(1));
    EXPECT_TRUE(result.labels_too_large && !result.labels);
  }
}

TEST_P(Labelled, StoredResultsKeepTheirLabels) {
  const auto stored = [&](auto request) {
    const OpResult result = Must(Run(std::move(request), {.store_as = Destination{"kept"}}));
    return std::get<Catalog::PutResult>(result.value).matrix->array().labels().On({});
  };
  KeepRing();
  const Labels asker = Labels::OfIntegers({8});
  const Array query = With(Sparse({{1}}).array(), asker, Labels::OfTexts({"cy"}));
  for (const Array& array : {stored(TopKInputs{a_, Op::kNone, query, 1}),
                             stored(PageRankInputs{a_, Op::kNone, query})}) {
    EXPECT_EQ(array.row_labels, asker);
    EXPECT_EQ(array.column_labels, people_);
  }
  EXPECT_EQ(stored(PageRankInputs{a_}).row_labels, people_);
}

TEST_P(Labelled, SeedsAreNodesAndTheBestComeWithTheirLabels) {
  KeepRing();
  PageRankInputs rank = {a_, Op::kNone, Named({"cy"}), {.damping = 0.5}};
  const OpResult all = Must(Run(rank));
  EXPECT_THAT(
      ToDoubles(std::get<Array>(all.value).values),
      ElementsAre(DoubleNear(2 / 7.0, 1e-7), DoubleNear(1 / 7.0, 1e-7), DoubleNear(4 / 7.0, 1e-7)));
  EXPECT_EQ(all.labels, people_);
  rank.settings.k = 2;
  rank.seeds = Named({"dee", "cy"});
  EXPECT_THAT(Run(rank),
              Fails(reason::kUnknownLabel, R"(names "dee", which is not among the nodes)"));
  rank.skip_unknown = true;
  EXPECT_EQ(Must(Run(rank)).labels, Labels::OfTexts({"cy", "ann"}));
  rank.seeds = Named({"dee"});
  EXPECT_THAT(Run(rank), Fails(reason::kInvalidField, "add up to 0 without unknown labels"));
}

TEST_P(Labelled, AGraphsFaultsAreNamedByLabel) {
  const Array negative = Sparse({{0, 1, 0}, {0, 0, -2}, {0, 0, 0}}).array();
  EXPECT_THAT(Run(PageRankInputs{With(negative, people_, std::nullopt)}),
              Fails(reason::kInvalidField, R"(a["bob", "cy"] is -2)"));
  EXPECT_THAT(Run(PageRankInputs{With(negative, people_, Labels::OfTexts({"bob", "ann", "cy"}))}),
              Fails(reason::kShapeMismatch, "have different labels"));
  KeepRing();
  EXPECT_THAT(Run(PageRankInputs{a_, Op::kNone, Weights(Labels::OfTexts({"cy"}), {-1})}),
              Fails(reason::kInvalidField, R"(seeds[0, "cy"] is -1)"));
}

TEST_P(Labelled, OtherLabelsMakeAnotherVersionAndTakeRoomInTheCache) {
  const Array plain = Sparse({{1, 2}, {3, 4}}).array();
  const Labels one = Labels::OfTexts({"a", "bc"});
  std::set<std::string> versions;
  for (const Array& array : {plain, With(plain, one, std::nullopt), With(plain, std::nullopt, one),
                             With(plain, Labels::OfTexts({"ab", "c"}), std::nullopt),
                             With(plain, Labels::OfIntegers({1, 2}), std::nullopt),
                             With(plain, Labels{Numbers(kI32, {1, 2})}, std::nullopt)}) {
    versions.insert(Must(Put(rig_->context, {"a"}, array)).version.version);
  }
  EXPECT_EQ(versions.size(), 5);
  const Array long_named =
      With(plain, Labels::OfTexts({std::string(kMiB, 'a'), "b"}), std::nullopt);
  EXPECT_GT(Must(Put(rig_->context, {"a"}, long_named)).matrix->counted_bytes(), kMiB);
}

INSTANTIATE_TEST_SUITE_P(Backends, Labelled, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
