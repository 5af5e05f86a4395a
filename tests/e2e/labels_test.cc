// Labels, through the C++ SDK.

#include <numeric>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Array Labelled(Array array, const std::optional<Labels>& rows,
               const std::optional<Labels>& columns) {
  array.row_labels = rows;
  array.column_labels = columns;
  return array;
}

class SdkLabels : public ServerTest {
 protected:
  const Labels users_ = Labels::OfTexts({"ann", "bob", "cy"});
  // Each is also a position, but not its own.
  const Labels items_ = Labels::OfIntegers({3, 2, 1, 0});
  const Array array_ = Labelled(
      Sparse({{1, 3, 4, 0}, {0, 0, 1, 2}, {0, 0, 0, 0}}, DType::kF16).array(), users_, items_);
  const Matrix a_ = Must(client_.Put("a", array_));
};

TEST_F(SdkLabels, StayWithTheVersion) {
  const VersionInfo version = Must(a_.Describe()).version;
  EXPECT_EQ(version.row_labels, LabelKind::kText);
  EXPECT_EQ(version.column_labels, LabelKind::kInteger);
  EXPECT_EQ(Must(a_.Get({.conversion = {.format = Format::kDense}})).row_labels, users_);
  const VersionLabels labels = Must(Must(client_.Open("a")).GetLabels());
  EXPECT_EQ(labels.version, a_.version());
  EXPECT_EQ(labels.rows, users_);
  EXPECT_EQ(labels.columns, items_);

  const std::vector<double> spread = {1, 0, 2, 0, 3};
  const Array with_gaps = {.shape = {3}, .strides = {2}, .values = Elements::Borrow(spread)};
  const Matrix vector = Must(client_.Put("v", Labelled(with_gaps, users_, {})));
  EXPECT_EQ(Must(vector.GetLabels()).rows, users_);
  EXPECT_FALSE(Must(vector.GetLabels()).columns);
}

TEST_F(SdkLabels, NameQueriesFiltersAndHits) {
  const TopKResult result = Must(a_.TopK(ByLabel({"ann"}).Add({"bob", "bob"}, {1, 0.5}).Add({})));
  EXPECT_THAT(result.labels(0), ElementsAre(Label(1), Label(2), Label(3)));
  EXPECT_THAT(result.ids(0), ElementsAre(2, 1, 0));
  EXPECT_THAT(result.scores(1), ElementsAre(3, 1.5));
  EXPECT_THAT(result.labels(2), IsEmpty());

  const ByLabel ann({"ann"});
  EXPECT_THAT(Must(a_.TopK(ann, {.exclude_labels = ByLabel({1})})).ids(0), ElementsAre(1, 0));
  EXPECT_THAT(Must(a_.TopK(ann, {.exclude = {{1}}})).ids(0), ElementsAre(2, 0));
  EXPECT_THAT(Must(a_.TopK(ann, {.allow_labels = ByLabel().Add({})})).ids(0), IsEmpty());
  EXPECT_THAT(Must(a_.TopK(ByLabel({1}), {.op = Op::kTranspose})).labels(0),
              ElementsAre(Label("ann"), Label("bob")));
  EXPECT_FALSE(Must(a_.TopK(ann, {.omit_labels = true})).hit_labels);
}

TEST_F(SdkLabels, ThatAreUnknownAreNamedOrSkipped) {
  const ByLabel query({"bob", "zed"});
  EXPECT_THAT(a_.TopK(query), Fails(reason::kUnknownLabel, "\"zed\""));
  EXPECT_THAT(Must(a_.TopK(query, {.skip_unknown = true})).scores(0), ElementsAre(2, 1));
}

TEST_F(SdkLabels, AreRefusedInListsThatMakeNoSense) {
  EXPECT_THAT(a_.TopK(ByLabel({"ann", 7})), Fails(reason::kDTypeMismatch, "\"ann\" and 7"));
  EXPECT_THAT(a_.TopK(ByLabel({"ann"}, {1, 2})), Fails(reason::kWrongLength, "queries: list 0"));
  EXPECT_THAT(a_.TopK(ByLabel({"ann"}), {.allow = IdList{1}, .allow_labels = ByLabel({1})}),
              Fails(reason::kInvalidField, "allow and allow_labels"));
  EXPECT_THAT(a_.PageRank({.seed_labels = ByLabel()}), Fails(reason::kShapeMismatch, "0 lists"));
}

TEST_F(SdkLabels, NameSeedsAndNodes) {
  const Matrix graph = Must(client_.Put("g", Labelled(Coo(3, 3, {{0, 1, 1}}), users_, users_)));
  PageRankOptions options = {.seed_labels = ByLabel({"cy", "ann", "cy", "cy"}), .damping = 0};
  const PageRankResult all = Must(graph.PageRank(options));
  EXPECT_THAT(ToDoubles(all.scores.values), ElementsAre(0.25, 0, 0.75));
  EXPECT_EQ(all.labels, users_);
  options.k = 2;
  EXPECT_EQ(Must(graph.PageRank(options)).labels, Labels::OfTexts({"cy", "ann"}));

  const RandomWalk walk = {
      .a = graph, .seeds = ByLabel({"bob", "zed"}).Add({"cy"}), .skip_unknown = true};
  EXPECT_EQ(Must(Must(client_.PageRankInto("ranks", walk)).matrix.GetLabels()).columns, users_);
}

// A message holds about 1,500 of these labels.
class LabelsInSmallMessages : public testing::Test {
 protected:
  static constexpr int32_t kNodes = 3000;

  static void SetUpTestSuite() { small_server.emplace(Flags{{"--max-message-bytes", "65536"}}); }
  static void TearDownTestSuite() { small_server.reset(); }

  void TearDown() override { EXPECT_THAT(Must(client_.List("tmp-")), IsEmpty()); }

  static std::string NameOfNode(int64_t node) {
    return absl::StrCat("a node with a long name, number ", node);
  }

  static Labels Names(int64_t count) {
    std::vector<std::string> names(count);
    for (int64_t node = 0; node < count; ++node) names[node] = NameOfNode(node);
    return Labels::OfTexts(names);
  }

  // Each node leads to the next two, with the weights 2 and 1.
  static Array Ring() {
    std::vector<Entry> edges;
    for (int32_t node = 0; node < kNodes; ++node) {
      edges.push_back({node, (node + 1) % kNodes, 2});
      edges.push_back({node, (node + 2) % kNodes, 1});
    }
    return Labelled(Coo(kNodes, kNodes, edges), Names(kNodes), Names(kNodes));
  }

  static double Calls(const std::string& rpc) {
    return small_server->Metric("sparsewire_calls_total{rpc=\"" + rpc + "\",status=\"OK\"}")
        .value_or(0);
  }

  static inline std::optional<Server> small_server;
  const Client client_ = small_server->Connect();
  const Array ring_ = Ring();
  const Matrix stored_ = Must(client_.Put("ring", ring_));
};

TEST_F(LabelsInSmallMessages, GoInThePartsThatUseThem) {
  ByLabel queries;
  ByLabel seen;
  for (int64_t node = 0; node < kNodes; ++node) {
    queries.Add({NameOfNode(node)});
    seen.Add({NameOfNode((node + 1 + node % 2) % kNodes)});
  }
  const double calls = Calls("TopK");
  const TopKResult result = Must(stored_.TopK(queries, {.k = 2, .exclude_labels = seen}));
  for (int64_t node = 0; node < kNodes; ++node) {
    ASSERT_THAT(result.labels(node),
                ElementsAre(Label(NameOfNode((node + 2 - node % 2) % kNodes))));
  }
  EXPECT_LT(Calls("TopK") - calls, 30) << "with all the labels, each query would go alone";
}

TEST_F(LabelsInSmallMessages, OfExclusionsMustBeThoseOfTheQueries) {
  Array others = ring_;
  std::vector<int32_t> backwards(kNodes);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  others.row_labels = ring_.row_labels.value_or(Labels()).Select(backwards);
  EXPECT_OK(client_.TopK({.a = stored_, .queries = ring_, .exclude = ring_}));
  EXPECT_THAT(client_.TopK({.a = stored_, .queries = ring_, .exclude = others}),
              Fails(reason::kShapeMismatch, "other labels than those of queries"));
}

TEST_F(LabelsInSmallMessages, OfHitsComeThoughNoReplyHoldsThem) {
  const Array everyone = Column(Vector(kNodes, 1), DType::kF64).array();
  for (const Operand& a : std::vector<Operand>{stored_, ring_}) {
    for (const WeightedRows& queries :
         std::vector<WeightedRows>{everyone, Labelled(everyone, Names(kNodes), {})}) {
      EXPECT_EQ(Must(client_.TopK({.a = a, .queries = queries, .k = kNodes})).hit_labels,
                Names(kNodes));
    }
  }
}

TEST_F(LabelsInSmallMessages, OfNodesComeThoughNoReplyHoldsThem) {
  for (const Operand& a : std::vector<Operand>{stored_, ring_}) {
    EXPECT_EQ(Must(client_.PageRank({.a = a})).labels, Names(kNodes));
    // With more sets, the scores do not fit either.
    for (const int sets : {1, 5}) {
      ByLabel seeds;
      for (int set = 0; set < sets; ++set) seeds.Add({NameOfNode(7 + set)});
      RandomWalk walk = {.a = a, .seeds = seeds, .settings = {.damping = 0}};
      EXPECT_EQ(Must(client_.PageRank(walk)).labels, Names(kNodes));
      walk.settings.k = 2500;
      const PageRankResult best = Must(client_.PageRank(walk));
      ASSERT_TRUE(best.labels);
      EXPECT_EQ(best.labels, Names(kNodes).Select(best.ids->values.As<int32_t>()));
      EXPECT_EQ(best.labels->text(0), NameOfNode(7));
    }
  }
}

TEST_F(LabelsInSmallMessages, DoNotHinderAProductThatIsSplit) {
  const Array x = RandomDense(Layout::RowMajor(kNodes, 5), DType::kF64, 1).array();
  const auto product = [&](const Array& operand) {
    return ToDoubles(
        Must(client_.Multiply({.a = stored_, .x = operand, .deterministic = true})).array.values);
  };
  EXPECT_EQ(product(Labelled(x, Names(kNodes), Names(5))), product(x));
}

}  // namespace
}  // namespace sparsewire
