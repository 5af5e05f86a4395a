#include "server/ops/iteration/pagerank.h"

#include <numeric>

#include "tests/server/ops/computing.h"

namespace sparsewire {
namespace {

using enum DType;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

// With dangling nodes, and weights from 0 to 1.
CanonicalCsr Graph(int64_t nodes, DType dtype) {
  Array array = RandomCsr(
                    nodes, nodes, [](int64_t node) { return node % 5; }, kF64, 1)
                    .array();
  std::vector<double> weights = ToDoubles(array.values);
  for (double& weight : weights) weight = std::abs(weight);
  array.values = Numbers(dtype, weights);
  return Must(CanonicalCsr::From(array));
}

// By the definition, and far past any tolerance.
std::vector<double> Ranks(const CanonicalCsr& graph, std::vector<double> seeds, double damping) {
  const double total = std::accumulate(seeds.begin(), seeds.end(), 0.0);
  for (double& seed : seeds) seed /= total;
  const std::vector<double> weights = ToDoubles(graph.values());
  std::vector<double> x = seeds;
  for (int step = 0; step < 200; ++step) {
    std::vector<double> next(x.size());
    double teleported = 1 - damping;
    for (int64_t i = 0; i < graph.rows(); ++i) {
      const int32_t begin = graph.offsets()[i];
      const int32_t end = graph.offsets()[i + 1];
      const double out = std::accumulate(weights.begin() + begin, weights.begin() + end, 0.0);
      if (out == 0) teleported += damping * x[i];
      for (int32_t at = begin; at < end && out > 0; ++at)
        next[graph.column_indices()[at]] += damping * x[i] * weights[at] / out;
    }
    for (size_t i = 0; i < x.size(); ++i) x[i] = next[i] + teleported * seeds[i];
  }
  return x;
}

class PageRanks : public Computing {
 protected:
  OpResult Run(PageRankInputs request) { return Must(Start(std::move(request)).get()); }
  static std::vector<double> Scores(const OpResult& result) {
    return ToDoubles(std::get<Array>(result.value).values);
  }
};

TEST_P(PageRanks, SendsTheScoreOfADanglingNodeToTheSeeds) {
  // 0 -> 1 and 2 by 3 to 1, and 1 -> 0. The only weight out of 2 is a stored zero.
  const Array graph = Coo(3, 3, {{0, 1, 3}, {0, 2, 1}, {1, 0, 5}, {2, 1, 0}});
  const Array seeds = {.shape = {3}, .values = Numbers(kF64, {9, 0, 0})};
  const OpResult result = Run({graph, {}, seeds, {.damping = 0.5, .tolerance = 1e-14}});
  EXPECT_THAT(std::get<Array>(result.value).shape, ElementsAre(3));
  EXPECT_THAT(Scores(result), Pointwise(DoubleNear(1e-13), {2.0 / 3, 1.0 / 4, 1.0 / 12}));
}

TEST_P(PageRanks, FollowsTheDefinitionInEachDTypeAndDirection) {
  for (const DType dtype : {kF64, kF32, kF16, kBF16}) {
    const CanonicalCsr graph = Graph(203, dtype);
    Store(graph);
    // The second call of each finds the weights that the first worked out.
    for (const Op op : {Op::kNone, Op::kTranspose, Op::kNone, Op::kAdjoint}) {
      const OpResult result = Run({Reference{"a"}, op});
      const double tolerance = dtype == kF64 ? 1e-8 : 1e-6;
      EXPECT_EQ(result.convergence.at(0).stop, Stop::kConverged);
      EXPECT_LE(result.convergence[0].residual, tolerance);
      // The steps that are left add up to at most 0.85 / 0.15 of the last.
      EXPECT_THAT(Scores(result), Pointwise(DoubleNear(6 * tolerance),
                                            Ranks(op == Op::kNone ? graph : graph.Transposed(),
                                                  std::vector<double>(203, 1), 0.85)));
    }
  }
}

// Iterations may hold 1 MiB, so the sets go a few at a time.
TEST_P(PageRanks, RanksEachSetOfSeedsByItselfAndGivesTheBest) {
  constexpr int64_t kSets = 37;
  const CanonicalCsr graph = Graph(61, kF64);
  std::vector<Entry> entries;
  for (int64_t set = 0; set < kSets; ++set)
    entries.insert(entries.end(), {{set, set, 2}, {set, set * 7 % 61, 1}});
  const CanonicalCsr seeds = Must(CanonicalCsr::From(Coo(kSets, 61, entries, kF32)));
  PageRankInputs request = {graph.array(), {}, seeds.array(), {.damping = 0.7}};
  const Rows all = Answer(Run(request));
  request.settings.k = 4;
  const OpResult best = Run(request);
  ASSERT_EQ(best.convergence.size(), kSets);
  const Rows ids = ToRows(Must(Dense::From(best.ids.value_or(Array()))).view());
  const Rows scores = Answer(best);
  for (size_t set = 0; const std::vector<double>& weights : ToRows(seeds)) {
    EXPECT_THAT(all[set], Pointwise(DoubleNear(1e-7), Ranks(graph, weights, 0.7)));
    std::vector<double> sorted = all[set];
    std::ranges::sort(sorted, std::greater());
    for (size_t i = 0; i < 4; ++i) {
      EXPECT_NEAR(scores[set][i], sorted[i], 1e-12);
      EXPECT_NEAR(all[set][static_cast<size_t>(ids[set][i])], sorted[i], 1e-12);
    }
    ++set;
  }
}

TEST_P(PageRanks, TiesGoToTheLowerIdAndKMayPassTheNodes) {
  const OpResult best = Run({Coo(4, 4, {{0, 2, 1}}), {}, {}, {.k = 9}});
  EXPECT_THAT(ToDoubles(best.ids.value_or(Array()).values), ElementsAre(2, 0, 1, 3));
}

TEST_P(PageRanks, TheToleranceIsNotScaledByTheNodes) {
  // The first step moves the score of half of the nodes, by about 0.43 in all.
  std::vector<Entry> entries;
  for (int64_t node = 0; node < 10'000; node += 2) entries.push_back({node, node + 1, 1});
  const Convergence first =
      Run({Coo(10'000, 10'000, entries), {}, {}, {.tolerance = 0.01, .max_iterations = 1}})
          .convergence.at(0);
  EXPECT_EQ(first.stop, Stop::kMaxIterations);
  EXPECT_NEAR(first.residual, 0.425, 1e-12);
}

TEST_P(PageRanks, AWalkThatNeverSettlesIsNotAnAnswer) {
  const Array seeds = {.shape = {2}, .values = Numbers(kF64, {1, 0})};
  const PageRankInputs request = {Sparse({{0, 1}, {1, 0}}).array(), {}, seeds, {.damping = 1}};
  const Convergence convergence = Run(request).convergence.at(0);
  EXPECT_EQ(convergence.stop, Stop::kMaxIterations);
  EXPECT_EQ(convergence.iterations, 1000);
  EXPECT_THAT(Start(request, {.store_as = Destination{"x"}}).get(),
              Fails(reason::kNotConverged, "residual of 2"));
}

TEST_P(PageRanks, RoundingInF32DoesNotKeepAStarFromSettling) {
  for (const int64_t nodes : {150, 300, 500, 10'000}) {
    std::vector<Entry> entries;
    for (int64_t leaf = 1; leaf < nodes; ++leaf)
      entries.insert(entries.end(), {{0, leaf, 1}, {leaf, 0, 1}});
    const OpResult result = Run({Coo(nodes, nodes, entries, kF32)});
    EXPECT_EQ(result.convergence.at(0).stop, Stop::kConverged) << nodes;
    EXPECT_NEAR(Scores(result)[0], (0.85 + 0.15 / static_cast<double>(nodes)) / 1.85, 1e-3);
  }
}

// Iterations may hold 1 MiB, which is less than all the seeds take.
TEST_P(PageRanks, TakesManyFullSetsAndALargeK) {
  const Array seeds = {.shape = {24, 5000}, .strides = {0, 0}, .values = Numbers(kF64, {1})};
  const OpResult best = Run({Coo(5000, 5000, {{0, 7, 1}}), {}, seeds, {.k = 4999}});
  for (const std::vector<double>& ids :
       ToRows(Must(Dense::From(best.ids.value_or(Array()))).view())) {
    EXPECT_THAT((std::array{ids[0], ids[1], ids.back()}), ElementsAre(7, 0, 4998));
  }
}

TEST_P(PageRanks, NoNodesOrNoSetsGiveNoScores) {
  EXPECT_TRUE(Scores(Run({Coo(0, 0, {}), {}, {}, {.k = 3}})).empty());
  EXPECT_TRUE(Run({Coo(2, 2, {}), {}, Coo(0, 2, {})}).convergence.empty());
}

TEST_P(PageRanks, RefusalsNameThePlace) {
  Store(Sparse({{0, 1}, {1, -2}}));
  const Array pair = Sparse({{0, 1}, {1, 0}}).array();
  const auto expect = [&](PageRankInputs request, Reason reason, const char* text) {
    EXPECT_THAT(Start(std::move(request)).get(), Fails(reason, text));
  };
  for (const Op op : {Op::kNone, Op::kTranspose}) {
    expect({Reference{"a"}, op}, reason::kInvalidField, R"("a"[1, 1] is -2, but a weight must be)");
  }
  expect({Sparse({{0, NAN}, {0, 0}}).array()}, reason::kInvalidField, "a[0, 1] is nan");
  expect({Sparse({{0, 0}, {1e30, 0}}, kF32).array()}, reason::kInvalidField,
         "out of node 1 of a add up to 1e+30");
  expect({Sparse({{1, 2}}).array()}, reason::kShapeMismatch, "a is 1 x 2, but must be one square");
  expect({Sparse({{1}}, kC64).array()}, reason::kDTypeMismatch, "a is c64");
  expect({pair, {}, Sparse({{1, 0}, {0, -1}}).array()}, reason::kInvalidField, "seeds[1, 1] is -1");
  expect({pair, {}, Sparse({{1, 0}, {0, 0}}).array()}, reason::kInvalidField,
         "set 1 of seeds add up to 0");
  expect({pair, {}, Sparse({{1, 0, 0}}).array()}, reason::kShapeMismatch,
         "seeds is 1 x 3, but must be a vector of 2");
  expect({pair, {}, Coo(kMaxIterated + 1, 2, {})}, reason::kTooLarge, "at most 65536 sets");
  expect({pair, {}, {}, {.damping = 1.5}}, reason::kInvalidField, "damping is 1.5");
  expect({pair, {}, {}, {.k = 0}}, reason::kInvalidField, "k is 0");
  EXPECT_THAT(Start(PageRankInputs{pair, {}, {}, {.k = 1}}, {.store_as = Destination{"x"}}).get(),
              Fails(reason::kInvalidField, "k is set, but store_as"));
}

INSTANTIATE_TEST_SUITE_P(Backends, PageRanks, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
