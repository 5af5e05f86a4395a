// TopK, through the C++ SDK and the command line.

#include <cmath>
#include <numeric>

#include "tests/e2e/cli.h"
#include "tests/e2e/products.h"

namespace sparsewire {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

IdLists Ids(const absl::StatusOr<TopKResult>& outcome) {
  const TopKResult result = Must(outcome);
  IdLists lists;
  for (int64_t query = 0; query < result.queries(); ++query) {
    lists.emplace_back(result.ids(query).begin(), result.ids(query).end());
  }
  return lists;
}

// Small whole numbers, so that sums are exact in any order, and many of them tie.
Array Whole(int64_t rows, int64_t columns, const std::function<int64_t(int64_t)>& length,
            uint64_t seed) {
  Array array = RandomCsr(rows, columns, length, DType::kF64, seed).array();
  Vector numbers = ToDoubles(array.values);
  for (double& number : numbers) number = std::floor(4 * number) * 2 + 1;
  array.values = Numbers(DType::kF32, numbers);
  return array;
}

class BestK : public CliTest {
 protected:
  const Rows rows_ = {{1, 3, 3, 0}, {0, 0, -1, 2}, {0, 0, 0, 0}};
  const Matrix items_ = Must(client_.Put("items", Sparse(rows_).array()));

  // They score (1, 3, 3, none), (1, 3, 1, 4) and nothing.
  const Array queries_ = Sparse({{1, 0, 0}, {1, 2, 0}, {0, 0, 5}}).array();
  const std::string file_ = Save("queries.npz", queries_);
  const IdLists all_ = {{1, 2, 0}, {3, 1, 0, 2}, {}};
};

TEST_F(BestK, AreRaggedAndBestFirstWithTiesToTheLowerId) {
  const TopKResult result = Must(items_.TopK(queries_));
  EXPECT_EQ(Ids(result), all_);
  EXPECT_THAT(result.scores(1), ElementsAre(4, 3, 1, 1));
  EXPECT_THAT(result.scores(2), SizeIs(0));
  EXPECT_EQ(result.info.version, items_.version());
  EXPECT_EQ(Ids(items_.TopK(InFormat(queries_, Format::kDense), {.k = 1})),
            (IdLists{{1}, {3}, {}}));
  EXPECT_EQ(Ids(items_.TopK(Column({0, 0, 0, 1}, DType::kF64).array(), {.op = Op::kTranspose})),
            (IdLists{{1}}));
  EXPECT_THAT(Ids(items_.TopK(Coo(0, 3, {}))), SizeIs(0));
}

TEST_F(BestK, AreChosenAfterTheFiltersInAnyOfTheirForms) {
  EXPECT_EQ(Ids(items_.TopK(queries_, {.k = 2, .exclude = {{1}, {3, 0, 3}, {}}})),
            (IdLists{{2, 0}, {1, 2}, {}}));
  EXPECT_EQ(Ids(items_.TopK(queries_, {.k = 1, .exclude = {{3, 1}}})), (IdLists{{2}, {0}, {}}));
  EXPECT_EQ(Ids(items_.TopK(queries_, {.allow = IdList()})), IdLists(3));
  EXPECT_EQ(Ids(items_.TopK(queries_, {.min_score = 3})), (IdLists{{1, 2}, {3, 1}, {}}));

  const Array mask = Column({1, 0, 0, 1}, DType::kF32).array();
  for (const IdSets& allow :
       std::vector<IdSets>{IdList{3, 0}, IdLists{{0, 3}}, mask, Must(client_.Put("mask", mask))}) {
    EXPECT_EQ(Ids(client_.TopK({.a = items_, .queries = queries_, .allow = allow})),
              (IdLists{{0}, {3, 0}, {}}));
  }
}

TEST_F(BestK, AreStoredInTheOrderOfTheirIds) {
  const Matrix stored = Must(client_.TopKInto(
      "hits", {.a = Sparse(rows_).array(), .queries = queries_, .k = 2, .exclude = IdList{2}}));
  EXPECT_EQ(ToRows(Must(CanonicalCsr::From(Must(stored.Get())))),
            (Rows{{1, 3, 0, 0}, {0, 3, 0, 4}, {0, 0, 0, 0}}));
}

TEST_F(BestK, RefuseAFaultAndNameIt) {
  EXPECT_THAT(items_.TopK(queries_, {.k = 0}), Fails(reason::kInvalidField, "k is 0"));
  EXPECT_THAT(items_.TopK(queries_, {.k = 4097}), Fails(reason::kTooLarge, "from 1 to 4096"));
  EXPECT_THAT(items_.TopK(queries_, {.exclude = {{0}, {4}, {}}}),
              Fails(reason::kIndexOutOfRange, "exclude has the id 4 in list 1, but there are 4"));
  EXPECT_THAT(items_.TopK(queries_, {.allow = IdList{-1}}),
              Fails(reason::kIndexOutOfRange, "allow has the id -1"));
  EXPECT_THAT(items_.TopK(queries_, {.exclude = {{0}, {1}}}),
              Fails(reason::kShapeMismatch, "exclude has 2 rows"));
  EXPECT_THAT(items_.TopK(queries_, {.op = Op::kTranspose}),
              Fails(reason::kShapeMismatch, "queries is 3 x 3"));
  EXPECT_THAT(items_.TopK(Coo(1, 3, {}, DType::kF32)), Fails(reason::kDTypeMismatch, "queries"));
}

class BestKInSmallMessages : public ServerTest {
 protected:
  static constexpr int64_t kItems = 10'000;

  // `a` goes to the usual server, and `b`, the same search, to the small one.
  void ExpectSame(const Search& a, const Search& b) const {
    const TopKResult expected = Must(client_.TopK(a));
    const TopKResult result = Must(small_client_.TopK(b));
    EXPECT_EQ(Ids(result), Ids(expected));
    EXPECT_EQ(ToDoubles(result.hits.values), ToDoubles(expected.hits.values));
    const auto* stored = std::get_if<Matrix>(&b.a);
    EXPECT_EQ(result.info.version, stored != nullptr ? stored->version() : "");
    EXPECT_THAT(Must(small_client_.List("tmp-")), SizeIs(0));
  }

  const Server small_{Flags{{"--max-message-bytes", "65536"}}};
  const Client small_client_ = small_.Connect();
  const Array a_ = Whole(
      kItems, kItems, [](int64_t row) { return row % 9; }, 1);
  // One of them is too long for a message by itself.
  const Array queries_ = Whole(
      300, kItems, [](int64_t row) { return row == 100 ? kItems : row % 30; }, 2);
  const Array seen_ = Whole(
      300, kItems, [](int64_t row) { return row % 200; }, 3);
};

TEST_F(BestKInSmallMessages, AreTheSameWhereverTheOperandsAre) {
  const Search search = {.a = a_, .queries = queries_, .k = 40, .exclude = seen_};
  ExpectSame(search, search);
  const Search stored = {.a = Must(small_client_.Put("a", a_)),
                         .queries = Must(small_client_.Put("queries", queries_)),
                         .k = 40,
                         .exclude = Must(small_client_.Put("seen", seen_))};
  ExpectSame(search, stored);
  EXPECT_EQ(Must(small_client_.TopKInto("hits", search)).version(),
            Must(client_.TopKInto("hits", search)).version());
}

TEST_F(BestKInSmallMessages, AreTheSameWithFiltersThatAllQueriesShare) {
  IdList most(kItems - 500);
  std::iota(most.begin(), most.end(), 0);
  const Search search = {.a = a_,
                         .op = Op::kTranspose,
                         .queries = InFormat(queries_, Format::kDense),
                         .exclude = IdList{7, 8, 9},
                         .allow = most,
                         .min_score = 2};
  ExpectSame(search, search);
}

TEST_F(BestKInSmallMessages, AreTheSameForOneLongVectorOrNoQueries) {
  for (const Array& queries :
       {Column(Vector(kItems, 1), DType::kF32).array(), Coo(0, kItems, {}, DType::kF32)}) {
    const Search search = {.a = a_, .queries = queries, .k = 4096};
    ExpectSame(search, search);
  }
}

TEST_F(BestKInSmallMessages, RefuseRowsThatCannotBeCutAlike) {
  EXPECT_THAT(
      small_client_.TopK({.a = a_, .queries = queries_, .exclude = IdLists(301)}),
      Fails(reason::kShapeMismatch, "exclude has 301 rows, but needs one for each of the 300"));
  EXPECT_THAT(small_client_.TopK({.a = a_, .queries = Shared(queries_, 2)}),
              Fails(reason::kShapeMismatch, "queries is 2 of 300 x 10000"));
}

class CliTopK : public BestK {
 protected:
  static IdLists Found(Words words) {
    words.insert(words.begin(), "topk");
    return Report(words)["ids"].get<IdLists>();
  }

  std::string SaveIds(const IdList& ids) const {
    return Save("ids.npy", {.shape = {std::ssize(ids)}, .values = Elements::Borrow(ids)});
  }
};

TEST_F(CliTopK, PrintsWritesOrStoresTheHits) {
  EXPECT_THAT(
      Run({"topk", "items", file_, "-k", "1"}).out,
      ContainsRegex("QUERY +RANK +ID +SCORE\n +0 +1 +1 +3\n +1 +1 +3 +4\nServed from items@"));
  EXPECT_THAT(Run({"topk", "items", file_, "--min-score", "5"}).out, StartsWith("No hits\n"));
  const Json report = Report({"topk", "items", file_, "--min-score", "-0.5"});
  EXPECT_EQ(report["ids"], Json(all_));
  EXPECT_EQ(report["scores"], Json::parse("[[3, 3, 1], [4, 3, 1, 1], []]"));

  EXPECT_THAT(Run({"topk", "items", file_, "-o", Path("hits.npz")}).out,
              HasSubstr("Wrote the hits (3 x 4 f64, 7 entries)"));
  EXPECT_EQ(Report({"topk", "items", file_, "-o", Path("hits.mtx")})["entries"], 7);
  EXPECT_EQ(Report({"topk", "items", file_, "--store-as", "hits"})["stored"]["version"],
            Report({"put", "copy", Path("hits.npz")})["version"]);
  ExpectFailure({"topk", "items", file_, "-o", Path("hits.npy")}, "hits.npy");
}

TEST_F(CliTopK, CastsQueriesFromAFileOrTheServer) {
  ASSERT_OK(client_.Put("half", Sparse(rows_, DType::kF16).array()));
  ASSERT_OK(client_.Put("queries", queries_));
  for (const char* matrix : {"items", "half"}) {
    EXPECT_EQ(Found({matrix, file_}), all_);
    EXPECT_EQ(Found({matrix, "stored:queries"}), all_);
  }
  const std::string one = Save("one.mtx", Column({0, 0, 1, 0}, DType::kF64).array());
  EXPECT_EQ(Found({"items", one, "--transpose"}), (IdLists{{0, 1}}));
  ASSERT_OK(client_.Put("bytes", Sparse(rows_, DType::kI8).array()));
  ExpectFailure({"topk", "bytes", file_}, "\"bytes\" is i8");
}

TEST_F(CliTopK, TakesAMatrixAsAMaskAndAVectorAsIds) {
  const std::string seen = Save("seen.npz", Coo(3, 4, {{0, 1, 1}, {1, 3, 1}}));
  EXPECT_EQ(Found({"items", file_, "-k", "1", "--exclude", seen}), (IdLists{{2}, {1}, {}}));
  const IdLists ends = {{0}, {3, 0}, {}};
  const std::string mask = Save("mask.npy", DenseOf({{1, 0, 0, 1}}).array());
  EXPECT_EQ(Found({"items", file_, "--allow", mask}), ends);
  EXPECT_EQ(Found({"items", file_, "--exclude", SaveIds({2, 1})}), ends);
  // These have the length of a mask.
  EXPECT_EQ(Found({"items", file_, "--allow", SaveIds({3, 0, 0, 3})}), ends);
  // What is stored is the server's to read, and to it a vector is a mask.
  Report({"put", "mask", SaveIds({3, 0, 0, 1})});
  EXPECT_EQ(Found({"items", file_, "--allow", "stored:mask"}), ends);
  EXPECT_EQ(Found({"items", file_, "--exclude", SaveIds({})}), all_);

  ExpectFailure({"topk", "items", file_, "--allow", SaveIds({1, 0, 0, 1})}, "the shape 1 x 4");
  ExpectFailure({"topk", "items", file_, "--allow", SaveIds({4})}, "allow has the id 4");
  const std::string half = Save("half.npy", Column({0.5}, DType::kF64).array());
  ExpectFailure({"topk", "items", file_, "--allow", half}, "a list of ids: [0] is 0.5");
}

}  // namespace
}  // namespace sparsewire
