#include "core/io/gzip.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;

class EdgeList : public ScratchFiles {
 protected:
  absl::StatusOr<Array> Read(const std::string& text, const ReadOptions& options = {}) {
    return ReadArray(Save("a.csv", text), options);
  }

  // Checks that each text gives `expected`.
  void ExpectAll(const Rows& expected, std::initializer_list<const char*> texts) {
    for (const char* text : texts) {
      const absl::StatusOr<Array> array = Read(text);
      ASSERT_OK(array) << text;
      EXPECT_EQ(RowsOf(array), expected) << text;
    }
  }

  const Rows weighted_ = {{0, 1.5, 0}, {0, 0, 0}, {-3, 0, 0}};
  const Rows unweighted_ = {{0, 1, 0}, {0, 0, 0}, {1, 0, 0}};
};

TEST_F(EdgeList, IsSquareAndAddsADuplicateEdge) {
  const Array array = Must(Read("0 1\n0 1\n"));
  EXPECT_EQ(array.dtype(), DType::kF64);
  EXPECT_EQ(RowsOf(array), (Rows{{0, 2}, {0, 0}}));
}

TEST_F(EdgeList, ThatIsEmptyIsRefusedGzippedOrNot) {
  std::string gzipped;
  ASSERT_OK(Gzip([](ByteSink) { return absl::OkStatus(); },
                 [&](absl::string_view piece) {
                   absl::StrAppend(&gzipped, piece);
                   return absl::OkStatus();
                 }));
  for (const std::string& bytes : {std::string(), gzipped}) {
    EXPECT_THAT(Read(bytes, {.shape = {{3, 3}}}), IsRefused("the file is empty"));
  }
}

TEST_F(EdgeList, InTheManualGivesTheMatrixThatStandsBelowIt) {
  const std::string page = Contents(SPARSEWIRE_FORMATS_PAGE);
  const auto block = [&](const std::string& fence) {
    const std::string rest = page.substr(page.find(fence)).substr(fence.size());
    return rest.substr(0, rest.find("```"));
  };
  EXPECT_EQ(RowsOf(Read(block("```csv\n"))), RowsOf(ReadArray(Save("a.mtx", block("```mtx\n")))));
}

TEST_F(EdgeList, TakesEverySeparatorAndLineEnding) {
  ExpectAll(weighted_, {
                           "0 1 1.5\n2 0 -3\n",
                           "0\t1\t1.5\r\n2\t0\t-3\r\n",
                           "0,1,1.5\r2,0,-3\r",
                           "0;1;1,5\n2;0;-3",
                           "0|1|1.5\n2|0|-3\n",
                           "\xEF\xBB\xBF 0, 1, 1.5,\n\n,,,\n 2, 0, -3,\n",
                           "  0 \t 1   1.5\n2\t\t0 -3\n",
                           "0\t1\t1.5\n2 0 -3\n",
                           "\"0\",\"1\",\"1,5\"\n\"2\",\"0\",\"-3\"\n",
                           "# from to w\n0.0e+00 1.0e+00 1.5e+00\n2.0 0.0 -3.0\n",
                       });
}

TEST_F(EdgeList, SkipsCommentsTitlesAndAHeaderRow) {
  ExpectAll(weighted_, {
                           "# a graph\n% 2 3\n0 1 1.5 # first\n  # more\n2 0 -3\n",
                           "My graph of 2024\n\nu v w\n0 1 1.5\n2 0 -3\n",
                           "Table 1,,\n\"# said, once\",,\nSOURCE,TARGET,WEIGHT\n0,1,1.5\n2,0,-3\n",
                           "sep=;\nvon;nach;Menge\n0;1;1,5\n2;0;-3\n",
                           "Links from pages to other pages\n0 1 1.5\n2 0 -3\n",
                       });
}

TEST_F(EdgeList, FindsItsColumnsAmongOthers) {
  ExpectAll(
      weighted_,
      {
          "0,1,1.5,1289241911.7\n2,0,-3,1289241941.5,x\n",
          "Source,Target,Type,Id,Label,Weight\n0,1,Directed,7,\"a, b\",1.5\n2,0,Directed,8,,-3\n",
          "weight\tnote\tTo Node\tFrom Node\n1.5\ta b\t1\t0\n-3\t\t0\t2\n",
          ",buyer,seller,amount\n0,0,1,1.5\n1,2,0,-3\n",
          "item,similar,rank,score\n0,1,1,1.5\n2,0,2,-3\n",
          "value,a,b\n1.5,0,1\n-3,2,0\n",
          "movieId,userId,rating\n1,0,1.5\n0,2,-3\n",
          "node,neighbour,time,amount\n0,1,99,1.5\n2,0,98,-3\n",
          "0 1 {'colour': 'red', 'weight': 1.5}\n2 0 {'weight': -3, 'n': 2}\n",
      });
}

TEST_F(EdgeList, GivesOnesWhereThereAreNoWeights) {
  ExpectAll(unweighted_, {
                             "# FromNodeId\tToNodeId\n0\t1\n2\t0\n",
                             "# src dst timestamp\n0 1 99\n2 0 98\n",
                             "a,b,date\n0,1,2020-01-01\n2,0,2020-01-02\n",
                             "0 1 friend\n2 0 foe\n",
                             "0 1 {}\n2 0 {}\n",
                         });
}

TEST_F(EdgeList, FollowsTheOptions) {
  EXPECT_EQ(RowsOf(Read("1 2\n3 1\n", {.first_index = 1})), unweighted_);
  EXPECT_EQ(RowsOf(Read("0 1 99\n2 0 98\n", {.edge_columns = {1, 2}})), unweighted_);
  EXPECT_EQ(RowsOf(Read("x y,1.5,1,0\nz,-3,0,2\n", {.edge_columns = {4, 3, 2}})), weighted_);
  EXPECT_EQ(RowsOf(Read("0 1\n", {.shape = {1, 3}})), (Rows{{0, 1, 0}}));
  EXPECT_EQ(Must(Read("0 1 -3\n", {.dtype = DType::kI8})).values.As<int8_t>()[0], -3);
  EXPECT_THAT(Read("1 0\n", {.first_index = 1}), IsRefused("the first index must be 0"));
  EXPECT_THAT(Read("0 3\n", {.shape = {1, 3}}), IsRefused("a target node from 0 to 2"));
  EXPECT_THAT(Read("0 1\n", {.first_index = 2}), Fails(reason::kInvalidField, "0 or 1"));
  EXPECT_THAT(Read("0 1\n", {.edge_columns = {1, 1}}), Fails(reason::kInvalidField, "different"));
  EXPECT_THAT(Read("0 1\n", {.shape = {2}}), Fails(reason::kInvalidShape, "1 extents"));
}

TEST_F(EdgeList, NamesTheLineAndTheCauseRatherThanGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {"0 1\nann bob\n", R"(line 2: expected a source node from 0 to 2147483646, but found "ann")"},
      {"ann 1\n0 1\n", R"(line 1: "ann 1" is not an edge)"},
      {"ann,bob,2\n0,1,2\n", R"(line 1: "ann,bob,2" is not an edge)"},
      {"a,b\nann,bob\n0,1\n", R"(line 2: "ann,bob" is not an edge)"},
      {"7\n0 1\n", R"(line 1: "7" is not an edge)"},
      {"-1 2\n0 1\n", R"(line 1: expected a source node from 0 to 2147483646, but found "-1")"},
      {"0 1\n0 1.5\n", R"(line 2: expected a target node)"},
      {"# nodes: positions\n0 2147483647\n", R"(but found "2147483647")"},
      {"0 1\n2\n", "line 2: expected a target node from 0 to 2147483646, but found nothing"},
      {"3 2\n0 1 5\n", R"(line 2: column 3 holds "5", but the first edge has no weight there)"},
      {"0,1,NA\n1,2,5\n", R"(line 2: column 3 holds "5")"},
      {"0\t1\t5\tx\n1\t2\t\t9\n", "line 2: expected a weight, but found nothing"},
      {"0,1,$5\n", R"(line 1: expected a weight, but found "$5")"},
      {"0;1;1,234\n", "a comma may mark decimals or thousands"},
      {"from,to,weight\n0,1,2,5\n", "line 2: the line has 4 columns, but the first row has 3"},
      {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n", "must end in .mtx"},
      {"from,to,km,fare\n0,1,2,5\n", "line 2: the weight may be in column 3 or in column 4"},
      {"b\n1.5\n2e0\n", "each line has one number, but the file is read as an edge list"},
      {"# nothing\n", "line 1: the file ends before its first edge"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(Read(text), IsRefused(fault)) << text;
}

TEST_F(EdgeList, IsNotMadeOfWhatLooksLikeADenseTable) {
  for (const char* text :
       {"0.5 0.25\n1.5 2\n", "1.0e+00 2.0e+00 3.0e+00\n4.0e+00 5.0e+00 6.0e+00\n", "a,b\n1.0,2.0\n",
        "1,0,0,0\n0,1,0,0\n", "a,b,c,d\n1,2,3,4\n", ",0,1\n0,1,2\n", "0,1\n0.5,2.0\n", "1 -2\n",
        "1\n2\n"}) {
    EXPECT_THAT(Read(text), IsRefused("with --table")) << text;
  }
  EXPECT_EQ(RowsOf(Read("0.0 1.0\n2.0 0.0\n", {.nodes = Nodes::kPositions})), unweighted_);
  EXPECT_EQ(RowsOf(Read("0 1 1.5 7\n2 0 -3 8\n", {.edge_columns = {1, 2, 3}})), weighted_);
}

TEST_F(EdgeList, IsNoTableIfItsNameBannerOrHeaderSaysSo) {
  EXPECT_EQ(RowsOf(ReadArray(Save("a.edges", "0.0 1.0 1.5 7\n2.0 0.0 -3 8\n"))), weighted_);
  EXPECT_EQ(RowsOf(Read("% asym signed\n% 2 3 3\n0 1 1.5 1998\n2 0 -3 1999\n")), weighted_);
  EXPECT_EQ(RowsOf(Read("u,v,weight\n0.0,1.0,1.5\n2.0,0.0,-3.0\n")), weighted_);
  EXPECT_EQ(RowsOf(Read("node1,node2\n0,1.0\n2,0.0\n")), unweighted_);
}

TEST_F(EdgeList, KeepsEveryEdgeOfALongFile) {
  constexpr int64_t kEdges = 150'000;
  std::string text = "from,to,weight,note\n";
  for (int64_t i = 0; i < kEdges; ++i) {
    absl::StrAppend(&text, i, ",", i % 7, ",", -i, ",", std::string(i < 50'000 ? 150 : 1, 'x'),
                    "\n");
  }
  const Array array = Must(Read(text));
  EXPECT_THAT(array.shape, ElementsAre(kEdges, kEdges));
  ASSERT_EQ(array.values.size(), kEdges);
  for (int64_t i = 0; i < kEdges; ++i) {
    ASSERT_EQ(array.row_indices.IndexAt(i), i);
    ASSERT_EQ(array.column_indices.IndexAt(i), i % 7);
    ASSERT_EQ(array.values.As<double>()[i], -i);
  }
  EXPECT_THAT(Read(text + "x\n"), IsRefused("line 150002: "));
}

TEST_F(EdgeList, IsWrittenWithItsShapeOnlyIfTheEdgesDoNotImplyIt) {
  ASSERT_OK(WriteArray(Path("a.csv"), Sparse(weighted_).array()));
  EXPECT_EQ(Contents("a.csv"), "source,target,weight\n0,1,1.5\n2,0,-3\n");
  ASSERT_OK(WriteArray(Path("a.el"), Coo(2, 4, {{1, 0, 5}})));
  EXPECT_EQ(Contents("a.el"), "# shape: 2 x 4\n1 0 5\n");
}

}  // namespace
}  // namespace sparsewire
