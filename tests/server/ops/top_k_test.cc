#include "server/ops/top_k/top_k.h"

#include <map>
#include <set>

#include "tests/server/ops/computing.h"

namespace sparsewire {
namespace {

using enum DType;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

// Ids and scores, for each query.
using Found = std::vector<std::vector<std::pair<int32_t, double>>>;

// Small whole numbers, so that sums are exact and many are tied.
CanonicalCsr Whole(int64_t rows, int64_t columns, const std::function<int64_t(int64_t)>& length,
                   DType dtype, uint64_t seed) {
  Array array = RandomCsr(rows, columns, length, kF64, seed).array();
  std::vector<double> values = ToDoubles(array.values);
  for (double& value : values) value = std::round(4 * value);
  array.values = Numbers(dtype, values);
  return Must(CanonicalCsr::From(array));
}

std::set<int32_t> IdsIn(const std::optional<Operand>& filter, int64_t query) {
  if (!filter) return {};
  const CanonicalCsr ids = Must(CanonicalCsr::From(std::get<Array>(*filter)));
  const int64_t row = ids.rows() == 1 ? 0 : query;
  return {ids.column_indices().begin() + ids.offsets()[row],
          ids.column_indices().begin() + ids.offsets()[row + 1]};
}

// By the definition.
Found Expected(const CanonicalCsr& a, const TopKInputs& request) {
  const CanonicalCsr queries = Must(CanonicalCsr::From(std::get<Array>(request.queries)));
  const std::vector<double> weights = ToDoubles(queries.values());
  const std::vector<double> values = ToDoubles(a.values());
  const std::set<int32_t> allowed = IdsIn(request.allow, 0);
  Found all(queries.rows());
  for (int64_t q = 0; q < queries.rows(); ++q) {
    std::map<int32_t, double> scores;
    for (int32_t i = queries.offsets()[q]; i < queries.offsets()[q + 1]; ++i) {
      const int32_t row = queries.column_indices()[i];
      for (int32_t j = a.offsets()[row]; j < a.offsets()[row + 1]; ++j)
        scores[a.column_indices()[j]] += weights[i] * values[j];
    }
    const std::set<int32_t> excluded = IdsIn(request.exclude, q);
    for (const auto& [id, score] : scores) {
      const bool admitted = !excluded.contains(id) && (!request.allow || allowed.contains(id));
      if (admitted && score >= request.min_score.value_or(-INFINITY))
        all[q].emplace_back(id, score);
    }
    std::ranges::stable_sort(all[q], std::greater(), &std::pair<int32_t, double>::second);
    all[q].resize(std::min(std::ssize(all[q]), request.k));
  }
  return all;
}

Found FoundIn(const OpResult& result) {
  const auto& hits = std::get<Array>(result.value);
  const std::vector<double> scores = ToDoubles(hits.values);
  Found all(hits.rows());
  for (int64_t q = 0; q < hits.rows(); ++q) {
    for (int64_t at = hits.offsets.IndexAt(q); at < hits.offsets.IndexAt(q + 1); ++at) {
      all[q].emplace_back(hits.column_indices.IndexAt(at), scores[at]);
    }
  }
  return all;
}

class Searches : public Computing {
 protected:
  Found Run(TopKInputs request) { return FoundIn(Must(Start(std::move(request)).get())); }
};

TEST_P(Searches, FollowsTheDefinitionInEachDTypeAndDirection) {
  for (const auto& [dtype, of_queries] :
       {std::pair(kF32, kF32), {kF64, kF64}, {kF16, kF16}, {kBF16, kF32}}) {
    const CanonicalCsr a = Whole(
        90, 9000, [](int64_t row) { return row % 9 == 0 ? 0 : 4000 / row; }, dtype, 1);
    const Array queries = Whole(
                              5, 90, [](int64_t q) { return q * q * 5; }, of_queries, 2)
                              .array();
    Store(a);
    Store(a.Transposed(), "transposed");
    for (const int64_t k : {1, 100, 4096}) {
      const TopKInputs request = {Reference{"a"}, {}, queries, k};
      const Found expected = Expected(a, request);
      EXPECT_EQ(Run(request), expected) << NameOf(dtype) << " " << k;
      EXPECT_EQ(Run({Reference{"transposed"}, Op::kTranspose, queries, k}), expected);
    }
  }
}

TEST_P(Searches, OnlyColumnsThatAQueryReachesAreHits) {
  // The scores are -1, a stored 0, a sum of 0, NaN, -inf and inf; the last column is not reached.
  const Array a = Coo(3, 7,
                      {{0, 0, -1},
                       {0, 1, 0},
                       {0, 2, 2},
                       {1, 2, -2},
                       {0, 3, NAN},
                       {1, 3, 9},
                       {1, 4, -INFINITY},
                       {1, 5, INFINITY},
                       {2, 6, 5}});
  const Array query = {.shape = {3}, .values = Numbers(kF64, {1, 1, 0})};
  EXPECT_THAT(Run({a, {}, query, 10}),
              ElementsAre(ElementsAre(Pair(5, INFINITY), Pair(1, 0), Pair(2, 0), Pair(0, -1),
                                      Pair(4, -INFINITY))));
  // A sparse query names a row even with a weight of 0.
  EXPECT_THAT(Run({a, {}, Coo(2, 3, {{1, 2, 0}}), 10}),
              ElementsAre(IsEmpty(), ElementsAre(Pair(6, 0))));
}

TEST_P(Searches, TiesGoToTheLowerIdHoweverManyThereAre) {
  std::vector<Entry> entries(140'000);
  for (int64_t id = 0; Entry & entry : entries) entry = {0, id++, 1};
  entries.back().value = 2;
  EXPECT_THAT(Run({Coo(1, 140'000, entries, kF32), {}, Coo(1, 1, {{0, 0, 1}}, kF32), 3}),
              ElementsAre(ElementsAre(Pair(139'999, 2), Pair(0, 1), Pair(1, 1))));
}

TEST_P(Searches, TakesNoTimeOverColumnsThatItDoesNotReach) {
  const Array a = Coo(2, kMaxExtent, {{0, 0, 1}, {0, kMaxExtent - 1, 3}, {1, 1 << 30, 2}}, kF32);
  const Array queries = {.shape = {500, 2}, .strides = {0, 0}, .values = Numbers(kF32, {1})};
  EXPECT_EQ(Run({a, {}, queries, 2}), Found(500, {{kMaxExtent - 1, 3}, {1 << 30, 2}}));
}

TEST_P(Searches, CallersWithTheirOwnKAndFiltersShareABatch) {
  const CanonicalCsr a = Whole(
      40, 5000, [](int64_t row) { return 20 * row; }, kF32, 1);
  StoreUntuned(a);
  const auto ids = [](int64_t rows, int64_t count) {
    return Whole(
               rows, 5000, [count](int64_t) { return count; }, kF64, count)
        .array();
  };
  std::vector<TopKInputs> requests;
  for (const int64_t k : {7, 300, 1, 20, 50, 9}) {
    requests.push_back({Reference{"a"},
                        {},
                        Whole(
                            3, 40, [](int64_t) { return 6; }, kF32, k)
                            .array(),
                        k});
  }
  requests[1].exclude = ids(3, 2500);
  requests[2].exclude = ids(1, 4000);
  requests[3].allow = ids(1, 30);
  requests[4].allow = ids(1, 3000);
  requests[4].exclude = ids(3, 1000);
  requests[4].min_score = 12;
  requests[5].allow = ids(1, 0);
  const std::vector<OpResult> results = InOrderTogether(requests);
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(FoundIn(results[i]), Expected(a, requests[i])) << i;
    EXPECT_EQ(results[i].ride.batch_size, requests.size());
  }
}

// The workspace has 4 MiB, and the lists of these alone would take 7.
TEST_P(Searches, AnyNumberOfQueriesGoInRuns) {
  const CanonicalCsr a = Whole(
      30, 50, [](int64_t row) { return row % 6; }, kF32, 1);
  const TopKInputs request = {a.array(),
                              {},
                              Whole(
                                  3300, 30, [](int64_t q) { return q % 3; }, kF32, 2)
                                  .array(),
                              3,
                              Whole(
                                  3300, 50, [](int64_t) { return 5; }, kF32, 3)
                                  .array()};
  EXPECT_EQ(Run(request), Expected(a, request));
}

TEST_P(Searches, MinScoreIsRoundedAsTheScoresAre) {
  EXPECT_THAT(
      Run({Sparse({{0.7, 0.6}}, kF32).array(), {}, Sparse({{1}}, kF32).array(), 2, {}, {}, 0.7}),
      ElementsAre(ElementsAre(Pair(0, 0.7F))));
}

TEST_P(Searches, RefusesAQueryThatWouldHoldItsLaneForMinutes) {
  constexpr int64_t kRows = 50'000;
  std::vector<Entry> entries(kRows);
  for (int64_t row = 0; row < kRows; ++row) entries[row] = {row, 4096 * row, 1};
  const Array ones = {.shape = {kRows}, .strides = {0}, .values = Numbers(kF32, {1})};
  EXPECT_THAT(Start(TopKInputs{Coo(kRows, 4096 * kRows, entries, kF32), {}, ones, 1}).get(),
              Fails(reason::kTooLarge, "query 0 names 50000 rows"));
}

TEST_P(Searches, TheTransposeOfAnInlineMatrixIsAdmitted) {
  EXPECT_THAT(Start(TopKInputs{Coo(1, 1 << 26, {}), Op::kTranspose, Coo(1, 1 << 26, {}), 1}).get(),
              Fails(reason::kTooLarge, "max_admitted_bytes"));
}

TEST_P(Searches, StoresItsHitsAsASparseMatrix) {
  const TopKInputs request = {Sparse({{1, 2, 3}}).array(), {}, Sparse({{2}}).array(), 2};
  ASSERT_OK(Start(request, {.store_as = Destination{"best"}}).get().status());
  EXPECT_EQ(ToRows(*Must(rig_->catalog.Open({"best"}))->array().csr()), (Rows{{0, 4, 6}}));
}

TEST_P(Searches, NoQueriesOrNoColumnsGiveNoHits) {
  EXPECT_THAT(Run({Coo(2, 3, {}), {}, Coo(0, 2, {}), 1}), IsEmpty());
  EXPECT_THAT(Run({Coo(2, 0, {}), {}, Coo(1, 2, {{0, 1, 1}}), 1}), ElementsAre(IsEmpty()));
}

TEST_P(Searches, RefusalsNameTheirCause) {
  Store(Sparse({{1, 2, 0}, {0, 0, 1}}));
  const Reference a = {"a"};
  const Array two = Coo(2, 2, {});
  const auto expect = [&](TopKInputs request, Reason reason, const char* text) {
    EXPECT_THAT(Start(std::move(request)).get(), Fails(reason, text));
  };
  expect({a, {}, two, 0}, reason::kInvalidField, "k is 0, but must be from 1 to 4096");
  expect({a, {}, two, 4097}, reason::kTooLarge, "k is 4097");
  expect({a, {}, two, 1, {}, {}, NAN}, reason::kInvalidField, "min_score is nan");
  expect({a, Op::kTranspose, two, 1}, reason::kShapeMismatch,
         R"(queries is 2 x 2, but "a" is 2 x 3 and is transposed)");
  expect({a, {}, Coo(1, 2, {}, kF32), 1}, reason::kDTypeMismatch, "queries is f32");
  expect({a, {}, Coo(1, 2, {{0, 2, 1}}), 1}, reason::kIndexOutOfRange,
         "queries.array.column_indices");
  expect({a, {}, two, 1, two}, reason::kShapeMismatch, "exclude is 2 x 2");
  expect({a, {}, two, 1, Coo(3, 3, {})}, reason::kShapeMismatch, "exclude has 3 rows");
  expect({a, {}, two, 1, {}, Coo(2, 3, {})}, reason::kShapeMismatch, "allow has 2 rows");
  expect({Coo(2, 3, {}, kC64), {}, two, 1}, reason::kDTypeMismatch, "a is c64");
  const Array all = {.shape = {1, 1 << 20}, .strides = {0, 0}, .values = Numbers(kI8, {1})};
  expect({Coo(2, 1 << 20, {}), {}, two, 1, {}, all}, reason::kTooLarge,
         "one query with its filters needs");
}

INSTANTIATE_TEST_SUITE_P(Backends, Searches, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
