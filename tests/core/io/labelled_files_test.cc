#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "core/io/label_file.h"
#include "tests/core/io/scratch_files.h"
#include "tests/support/same_array.h"

namespace sparsewire {
namespace {

class LabelledEdges : public ScratchFiles {
 protected:
  absl::StatusOr<Array> Read(const std::string& text, const ReadOptions& options = {}) {
    return ReadArray(Save("a.csv", text), options);
  }

  void ExpectGraph(const std::string& text, const Labels& nodes, const Rows& rows,
                   const ReadOptions& options = {}) {
    const absl::StatusOr<Array> array = Read(text, options);
    ASSERT_OK(array) << text;
    EXPECT_EQ(array->row_labels, nodes) << text;
    EXPECT_EQ(array->column_labels, nodes) << text;
    EXPECT_EQ(RowsOf(array), rows) << text;
  }

  const Labels people_ = Labels::OfTexts({"ann", "bob", "cy"});
  const Rows weighted_ = {{0, 1.5, 0}, {0, 0, 0}, {-3, 0, 0}};
  const Rows unweighted_ = {{0, 1, 0}, {0, 0, 0}, {1, 0, 0}};
};

TEST_F(LabelledEdges, GiveOneGraphHoweverTheyAreSaved) {
  for (const char* text : {
           "ann bob 1.5\ncy ann -3\n",
           "cy ann -3\nann bob 1\nann bob 0.5",
           "\xEF\xBB\xBF"
           "ann,bob,1.5\r\n\r\ncy,ann,-3\r\n",
           "ann;bob;1,5\rcy;ann;-3\r",
           " \"ann\" , \"bob\" ,\"1.5\",\n,,\ncy, ann ,-3,\n",
           "ann\tbob\t1.5\t99\ncy\tann\t-3\t98\n",
           "# people\n%\nann|bob|1.5 # first\n# more\ncy|ann|-3\n",
           "ann bob {'weight': 1.5, 'n': 2}\ncy ann {'colour': 'red', 'weight': -3}\n",
           "ann bob {\"weight\": 1.5}\ncy ann {\"weight\": -3}\n",
           "cy ann -3,0\nann bob 1,5\n",
           "source,target,relation,count,tags\nann,bob,owes,1.5,x;y\ncy,ann,owes,-3,x;y\n",
           "ann,bob,1.5,\"1;2\"\ncy,ann,-3,\"1;2\"\n",
           "von;nach;Menge\nann;bob;1,5\ncy;ann;-3\n",
           "Who pays whom\n\npayer,payee,sum\nann,bob,1.5\ncy,ann,-3\n",
           "Payments, by day\nTo,Date,From,Amount\nbob,2026-03-01,ann,1.5\nann,2026-03-02,cy,-3\n",
           "Links from people to other people\nfrom to weight\nann bob 1.5\ncy ann -3\n",
           ",payer,payee,sum\n0,ann,bob,1.5\n1,cy,ann,-3\n",
           "#weight\tsource\ttarget\n1.5\tann\tbob\n-3\tcy\tann\n",
       }) {
    ExpectGraph(text, people_, weighted_);
  }
  for (const char* text :
       {"ann bob\ncy ann\n", "source,target\nann,bob\ncy,ann\n", "ann bob {}\ncy ann {}\n",
        "src,kind,dst\nann,owes,bob\ncy,owes,ann\n"}) {
    ExpectGraph(text, people_, unweighted_);
  }
}

TEST_F(LabelledEdges, KeepTheTextOfEachName) {
  ExpectGraph("\"#go\",\"Doe, \"\"J\"\"\"\nNew York,#go\nZoë;2,New York\n",
              Labels::OfTexts({"#go", "Doe, \"J\"", "New York", "Zoë;2"}),
              {{0, 1, 0, 0}, {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}});
}

TEST_F(LabelledEdges, AreWhatNumbersGiveThatLieFarApart) {
  ExpectGraph("10 2000\n30000 10\n", Labels::OfIntegers({10, 2000, 30000}), unweighted_);
  ExpectGraph("from,to\n1.000000000000000000e+01,2000\n30000.0,10\n",
              Labels::OfIntegers({10, 2000, 30000}), unweighted_);
  ExpectGraph("0 2147483647\n9223372036854775807 0\n",
              Labels::OfIntegers({0, kMaxExtent, kSaturated}), unweighted_);
  ExpectGraph("1.5E+15 250\n250.00 1.5E+15\n", Labels::OfTexts({"1.5E+15", "250", "250.00"}),
              unweighted_, {.nodes = Nodes::kLabels});
  // As integers, these would lose a digit.
  ExpectGraph("02139 10001\n94110 02139\n", Labels::OfTexts({"02139", "10001", "94110"}),
              unweighted_);
  ExpectGraph("1 18446744073709551615\n2 1\n", Labels::OfTexts({"1", "18446744073709551615", "2"}),
              unweighted_);
}

TEST_F(LabelledEdges, AreNotWhatFewNumbersGiveOrThoseOfWhichHalfAreUsed) {
  EXPECT_FALSE(Must(Read("0 999\n")).row_labels);
  std::string text;
  for (int node = 1; node < 2000; node += 2) absl::StrAppend(&text, node, " ", node, "\n");
  EXPECT_FALSE(Must(Read(text)).row_labels);
  EXPECT_TRUE(Must(Read(text.substr(text.find('\n')))).row_labels);
}

TEST_F(LabelledEdges, FollowTheOptions) {
  ExpectGraph("u v\n-1 5\n7 -1\n", Labels::OfIntegers({-1, 5, 7}), unweighted_,
              {.nodes = Nodes::kLabels});
  ExpectGraph("1 2\nx 1\n", Labels::OfTexts({"1", "2", "x"}), unweighted_,
              {.nodes = Nodes::kLabels});
  ExpectGraph("von nach\nann bob\ncy ann\n", people_, unweighted_, {.header = true});
  ExpectGraph("i j\nk i\n", Labels::OfTexts({"i", "j", "k"}), unweighted_, {.header = false});
  ExpectGraph("a|1 a|2\na|3 a|1\n", Labels::OfTexts({"a|1", "a|2", "a|3"}), unweighted_,
              {.separator = ' '});
  ExpectGraph("0,1\n5,6000\n7000,5\n", Labels::OfIntegers({5, 6000, 7000}), unweighted_,
              {.header = true});
  ExpectGraph("x,1\n1,2\n", Labels::OfTexts({"1", "2", "x"}), unweighted_, {.header = false});
  ExpectGraph("ann owes bob\ncy owes ann\n", people_, unweighted_, {.edge_columns = {1, 3}});
  for (const ReadOptions& options :
       {ReadOptions{.nodes = Nodes::kPositions}, {.first_index = 1}, {.shape = {5001, 5001}}}) {
    EXPECT_FALSE(Must(Read("1 5000\n", options)).row_labels);
    EXPECT_THAT(Read("ann bob\n", options), IsRefused("not an edge between two numbered nodes"));
  }
  EXPECT_THAT(Read("a b\n", {.first_index = 1, .nodes = Nodes::kLabels}),
              Fails(reason::kInvalidField, "nodes are not positions"));
}

TEST_F(LabelledEdges, OfTwoSetsGiveEachAxisItsOwnLabels) {
  const std::string text = "user,film,stars\nbob,603,4\nann,11,5\nann,603,2\ncy,11,1\n";
  const Array array = Must(Read(text, {.nodes = Nodes::kBipartite}));
  EXPECT_EQ(array.row_labels, people_);
  EXPECT_EQ(array.column_labels, Labels::OfIntegers({11, 603}));
  EXPECT_EQ(RowsOf(array), (Rows{{5, 2}, {0, 4}, {1, 0}}));
  const Array transposed = Must(Read(text, {.transpose = true, .nodes = Nodes::kBipartite}));
  EXPECT_EQ(transposed.row_labels, array.column_labels);
  EXPECT_EQ(transposed.column_labels, people_);
}

TEST_F(LabelledEdges, NameTheLineAndTheCauseRatherThanGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {"von,nach\nann,bob\ncy,ann\n", R"(line 1: "von,nach" may be a header row)"},
      {"a,b,NA\nb,c,2\nc,a,3\n", R"(line 1: "a,b,NA" may be an edge)"},
      {"i j\nj k\n", R"(line 1: "i j" may be an edge)"},
      {"gi|1 gi|2\ngi|2 gi|3\n", R"(may part at "|" or at " "; give --separator)"},
      {"ann,AT&amp;T\nbob,AT&amp;T\n", R"(may part at ";" or at ",")"},
      {"word,other,n\n%,sign,3\nthe,cat,5\n", R"(line 2: "%,sign,3" may be a comment or an edge)"},
      {"#ai,#ml\n#ml,#data\n", "may be a comment or an edge"},
      {"source,target\nann,Apt # 5\n", R"(line 2: what follows "Apt" may be a comment)"},
      {"head,relation,tail,weight\ncat,IsA,animal,2\n", "has more than two names"},
      {"2020-01-01,1,2\n2020-01-02,2,3\n", "give the edge columns"},
      {"a 1 2 5\na 2 3 5\n", "give the edge columns"},
      {"Friends, March\nsource,target\na,b\n", R"(line 1: "Friends, March" stands above)"},
      {"from,to\na,b\nfrom,to\nb,c\n", "line 3: the line repeats the header row"},
      {"ann,\nbob,cy\ncy,bob\n", R"(line 1: "ann," is no edge)"},
      {"Rome\tOslo\nOslo\tRome\nOslo\tBern\nLos Angeles\nBern\tRome\n",
       "line 4: the line has no tab"},
      {"source,target\n", "is a header row, but no edge follows"},
      {"New York Boston\nBoston Rome\n", R"(line 1: "New York Boston" has more than two names)"},
      {"Rome Boston\nNew York Boston\n", "line 2: the line has 3 columns, but the first row has 2"},
      {"ann,bob\nDoe, J,ann\n", "line 2: the line has 3 columns"},
      {"id,a,b\n0,ann,bob\n1,cy,ann\n", "has more than two names"},
      {"ann,bob\nbob,\ncy,ann\n", "line 2: expected a target node, but found nothing"},
      {"ann,bob\nbob,\"cy\nx\",ann\n", "line 2: the quote that opens"},
      {"#go ann\nann bob\n", R"(line 1: "#go ann" may be a comment or an edge)"},
      {"ann bob\nbob cy\n#go ann\n", R"(line 3: "#go ann" may be a comment or an edge)"},
      {"ann,bob\nZo\xEB,ann\n", R"(line 2: "Zo\xeb" is not UTF-8)"},
      {"ann bob 1\nbob cy x\n", R"(line 2: expected a weight, but found "x")"},
      {"0 1\nann bob\n", "if nodes have names, give --nodes labels"},
      {"ann\nbob\n", R"(line 2: "bob" is not an edge, which has two nodes)"},
      {"# nodes: labels\n", "the file ends before its first edge"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(Read(text), IsRefused(fault)) << text;
}

TEST_F(LabelledEdges, OfALongFileAreAllKept) {
  constexpr int64_t kEdges = 300'000;
  const auto name = [](int64_t node) { return absl::StrCat("node ", node % 100'003); };
  std::string text;
  for (int64_t i = 0; i < kEdges; ++i)
    absl::StrAppend(&text, name(i), ",", name(7 * i), ",", i, "\n");
  const Array array = Must(Read(text));
  ASSERT_EQ(array.rows(), 100'003);
  ASSERT_EQ(array.values.size(), kEdges);
  for (int64_t i = 0; i < kEdges; ++i) {
    ASSERT_EQ(array.row_labels->text(array.row_indices.IndexAt(i)), name(i));
    ASSERT_EQ(array.column_labels->text(array.column_indices.IndexAt(i)), name(7 * i));
    ASSERT_EQ(array.values.As<double>()[i], i);
  }
  EXPECT_THAT(Read(text + "#x,y,1\n"), IsRefused("line 300001: the line may be a comment"));
}

TEST_F(LabelledEdges, ReadBackAsTheyWereWrittenWhateverTheNamesHold) {
  std::mt19937 random(1);
  const std::string alphabet = "ab1 \t,;|\"#%{}'-.";
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> names(3);
    for (char last = 'x'; std::string & name : names) {
      std::ranges::sample(alphabet + alphabet, std::back_inserter(name), 3, random);
      std::ranges::shuffle(name, random);
      name = absl::StrCat(absl::StripLeadingAsciiWhitespace(name), std::string(1, last++));
    }
    std::ranges::sort(names);
    Array graph = Sparse(weighted_).array();
    graph.row_labels = graph.column_labels = Labels::OfTexts(names);
    for (const char* file : {"a.csv", "a.tsv", "a.txt"}) {
      ASSERT_OK(WriteArray(Path(file), graph));
      const absl::StatusOr<Array> read = ReadArray(Path(file));
      ASSERT_OK(read) << Contents(file);
      ASSERT_EQ(read->row_labels, graph.row_labels) << Contents(file);
      ASSERT_EQ(RowsOf(read), weighted_) << Contents(file);
    }
  }
}

TEST_F(LabelledEdges, AreWrittenWithWhatTheirNumbersDoNotImply) {
  Array ratings = Coo(1, 2, {{0, 0, 5}, {0, 1, 2}});
  ratings.row_labels = Labels::OfIntegers({3});
  ratings.column_labels = Labels::OfIntegers({1, 3});
  ASSERT_OK(WriteArray(Path("a.el"), ratings));
  EXPECT_EQ(Contents("a.el"), "# nodes: bipartite\nsource target weight\n3 1 5\n3 3 2\n");
  EXPECT_EQ(Must(ReadArray(Path("a.el"))).column_labels, ratings.column_labels);
  ASSERT_OK(WriteArray(Path("a.el"), Coo(5001, 5001, {{0, 5000, 1}})));
  EXPECT_EQ(Contents("a.el"), "# shape: 5001 x 5001\n0 5000 1\n");
  ratings.row_labels = Labels::OfTexts({"two\nlines"});
  EXPECT_THAT(WriteArray(Path("a.el"), ratings),
              Fails(reason::kInvalidField, R"(cannot hold the label "two\nlines")"));
}

using LabelFile = ScratchFiles;

TEST_F(LabelFile, GivesALabelForEachLineHoweverItIsSaved) {
  for (const char* text :
       {"#a\nDoe, J\n7\n", "\xEF\xBB\xBF#a\r\n\"Doe, J\"\r\n 7 \r\n\r\n", "#a\rDoe, J\r7"}) {
    EXPECT_EQ(Must(ReadLabels(Save("a.txt", text))), Labels::OfTexts({"#a", "Doe, J", "7"}));
  }
  EXPECT_EQ(Must(ReadLabels(Save("a.txt", "7\n-2\n7\n"))), Labels::OfIntegers({7, -2, 7}));
  EXPECT_EQ(Must(ReadLabels(Save("a.txt", "7\n007\n"))), Labels::OfTexts({"7", "007"}));
  EXPECT_THAT(ReadLabels(Save("a.txt", "a\nZo\xEB\n")),
              IsRefused(R"(a.txt": line 2: "Zo\xeb" is not)"));
}

TEST_F(LabelFile, ReadsBackAsItWasWritten) {
  for (const Labels& labels : {Labels::OfTexts({"", " a ", "\"b\"", "c\"", "\"", "Zoë"}),
                               Labels::OfIntegers({kSaturated, -5})}) {
    for (const char* file : {"a.txt", "a.txt.gz"}) {
      ASSERT_OK(WriteLabels(Path(file), labels));
      EXPECT_EQ(Must(ReadLabels(Path(file))), labels);
    }
  }
  EXPECT_THAT(WriteLabels(Path("b.txt"), Labels::OfTexts({"a\rb"})),
              Fails(reason::kInvalidField, "is not one line"));
}

}  // namespace
}  // namespace sparsewire
