// Labels, through the command line.

#include <sstream>

#include "tests/e2e/cli.h"

namespace sparsewire {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CliLabels : public CliTest {
 protected:
  std::string TextIn(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(Path(name)).rdbuf()).str();
  }

  static std::string Found(Words words) {
    words.insert(words.begin(), "topk");
    return Report(words)["labels"].dump();
  }

  const std::string follows_ = SaveText(
      "follows.csv", "source,target,weight\nann,bob,1\nann,c:2,3\nbob,c:2,1\nbob,7,5\nc:2,ann,1\n");
  const std::string bought_ =
      SaveText("bought.csv", "source,target,weight\nann,10,1\nann,20,2\nbob,20,4\n");
  const Json put_follows_ = Report({"put", "follows", follows_});
  const Json put_bought_ = Report({"put", "bought", bought_, "--nodes", "bipartite"});
};

TEST_F(CliLabels, AreShownByKind) {
  EXPECT_EQ(put_bought_["row_labels"], "text");
  EXPECT_EQ(put_bought_["column_labels"], "integer");
  EXPECT_THAT(Run({"put", "follows", follows_}).out, HasSubstr("5 entries; labels: text\n"));
  EXPECT_THAT(Run({"describe", "bought"}).out, ContainsRegex("labels +text rows, integer columns"));
  EXPECT_THAT(Run({"ls"}).out, ContainsRegex("LABELS\nbought .* text rows, integer columns\n"));
}

TEST_F(CliLabels, AreNotSavedOverAnotherOutputUnderAnotherSpelling) {
  std::filesystem::create_directory_symlink(".", Path("here"));
  ExpectFailure({"get", "follows", "-o", Path("f.npz"), "--labels", Path("here/f.npz")},
                "is named for two outputs");
}

TEST_F(CliLabels, AreEscapedInJsonSoThatNoTerminalObeysThem) {
  Report({"put", "odd",
          SaveText("odd.csv",
                   "source,target,weight\na,\xc2\x9b"
                   "1m,1\n")});
  EXPECT_THAT(Run({"topk", "odd", "--query", "a", "--json"}).out, HasSubstr(R"("\u009b1m")"));
}

TEST_F(CliLabels, LeaveOutTheNodesThatPositionsWouldAdd) {
  const std::string gaps = SaveText("gaps.csv", "1,2\n2,5\n");
  EXPECT_THAT(Run({"put", "gaps", gaps}).out,
              ContainsRegex("3 nodes have no edge.*--nodes labels"));
  const Json labelled = Report({"put", "gaps", gaps, "--nodes", "labels", "--header", "no"});
  EXPECT_EQ(labelled["rows"], 3);
  EXPECT_FALSE(labelled.contains("nodes_without_edges"));
}

TEST_F(CliLabels, GoThroughFilesOfTheirOwnAndAreNeverLostInSilence) {
  EXPECT_THAT(Run({"get", "follows", "-o", Path("f.npz")}).out,
              ContainsRegex("Left out 4 labels.*add --labels FILE"));
  EXPECT_THAT(Run({"convert", bought_, Path("b.npz"), "--nodes", "bipartite"}).out,
              ContainsRegex("Left out 4 labels.*--save-row-labels"));
  EXPECT_THAT(Run({"compress", follows_, Path("top.npz"), "--top-n", "1"}).out,
              HasSubstr("Left out 4 labels"));
  Report({"compress", follows_, Path("top.csv"), "--top-n", "1"});
  EXPECT_THAT(TextIn("top.csv"), HasSubstr("bob,7,5\n"));

  EXPECT_THAT(Run({"convert", follows_, Path("f.npz"), "--save-labels", Path("nodes.txt")}).out,
              Not(HasSubstr("Left out")));
  EXPECT_EQ(Report({"put", "f", Path("f.npz"), "--labels", Path("nodes.txt")})["version"],
            put_follows_["version"]);
  for (Words words : {Words{"get", "bought", "-o", Path("b.mtx")}, {"put", "b", Path("b.mtx")}}) {
    words.insert(words.end(), {"--row-labels", Path("r.txt"), "--column-labels", Path("c.txt")});
    EXPECT_EQ(Report(words)["version"], put_bought_["version"]);
  }
  ExpectFailure({"get", "bought", "-o", Path("no.npz"), "--labels", Path("no.txt")},
                "do not have the same labels");
  EXPECT_FALSE(std::filesystem::exists(Path("no.npz")));

  Report(
      {"put", "lone", SaveText("lone.csv", "0,2\n"), "--labels", SaveText("l.txt", "a\nb\nc\n")});
  EXPECT_EQ(Report({"get", "lone", "-o", Path("out.csv")})["labels_left_out"], 1);
}

TEST_F(CliLabels, AreRefusedFromAFileThatDoesNotFit) {
  const std::string two = SaveText("two.csv", "0,1\n");
  ExpectFailure({"put", "a", two, "--labels", SaveText("l.txt", "name\na\nb\n")},
                "l.txt\" has 3 labels, but");
  ExpectFailure({"put", "a", two, "--labels", Path("l.txt")},
                "2 rows; if its first line is a header");
  ExpectFailure({"put", "a", two, "--row-labels", SaveText("twice.txt", "a\na\n")}, "twice.txt");
  ExpectFailure({"put", "a", follows_, "--labels", Path("l.txt")}, "nodes are positions");
}

TEST_F(CliLabels, NameAQueryAndItsFiltersOnTheLine) {
  EXPECT_EQ(Found({"follows", "--query", "c:2"}), R"([["ann"]])");
  const Json weighted = Report({"topk", "follows", "--query", "ann", "--query", "bob", "--weights",
                                "2,1", "--exclude-label", "7"});
  EXPECT_EQ(weighted["labels"].dump(), R"([["c:2","bob"]])");
  EXPECT_EQ(weighted["scores"], Json::parse("[[7, 2]]"));
  EXPECT_EQ(Found({"bought", "--query", "ann", "--allow-label", "10"}), "[[10]]");
  EXPECT_EQ(
      Report({"topk", "bought", "--transpose", "--query", "20", "--weights", "0.5"})["scores"],
      Json::parse("[[2, 1]]"));

  ExpectFailure({"topk", "follows", "--query", "zed"}, "\"zed\", which is not among");
  ExpectFailure({"topk", "follows", "--query", "zed"}, "--skip-unknown");
  ExpectFailure({"topk", "bought", "--query", "ann", "--exclude-label", "x"}, "names \"x\"");
  EXPECT_EQ(Found({"bought", "--query", "ann", "--query", "zed", "--exclude-label", "x",
                   "--exclude-label", "20", "--skip-unknown"}),
            "[[10]]");
  Report({"put", "plain", SaveText("plain.csv", "0,1\n")});
  ExpectFailure({"topk", "plain", "--query", "0"}, "the rows of \"plain\" have none");
}

TEST_F(CliLabels, NameQueriesAndFiltersInFiles) {
  const std::string queries = SaveText("q.csv", "query,label,weight\nq2,bob,1\nq1,ann,1\n");
  EXPECT_THAT(
      Run({"topk", "follows", queries, "-k", "1"}).out,
      StartsWith("QUERY  RANK  LABEL  SCORE\nq1        1  c:2    3\nq2        1  7      5\n"));
  // All its labels are integers, while those of the matrix are texts.
  const std::string seen = SaveText("seen.csv", "source,target\nq2,7\n");
  EXPECT_EQ(Found({"follows", queries, "--exclude", seen}), R"([["c:2","bob"],["c:2"]])");
  for (const char* name : {"only.txt", "only.csv", "only"}) {
    EXPECT_EQ(Found({"follows", queries, "--allow", SaveText(name, "7\nbob\n")}),
              R"([["bob"],["7"]])");
  }
  const std::string others = SaveText("others.csv", "source,target\nq0,bob\nq1,c:2\n");
  ExpectFailure({"topk", "follows", queries, "--exclude", others},
                "\"q0\", which is not among the queries");
  EXPECT_EQ(Found({"follows", queries, "--exclude", others, "--skip-unknown"}),
            R"([["bob"],["7","c:2"]])");
  for (const std::string& edges :
       {SaveText("e.txt", "#seen\nq1 bob\nq2 7\n"), SaveText("e.dat", "q1,bob\n")}) {
    ExpectFailure({"topk", "follows", queries, "--exclude", edges, "--skip-unknown"},
                  "a label or an edge");
  }

  Report({"topk", "follows", queries, "-k", "1", "-o", Path("hits.csv")});
  EXPECT_THAT(TextIn("hits.csv"), HasSubstr("\nq1,c:2,3\nq2,7,5\n"));
  EXPECT_THAT(Run({"topk", "follows", queries, "-o", Path("hits.npz")}).out,
              HasSubstr("positions in place of labels"));
  Report({"put", "queries", queries, "--nodes", "bipartite"});
  EXPECT_EQ(Report({"topk", "follows", "stored:queries"})["query_labels"].dump(), R"(["q1","q2"])");
}

TEST_F(CliLabels, NameSeedsAndNodes) {
  const Words rank = {"pagerank", "follows", "--damping", "0", "-k", "1"};
  const auto with = [&](Words words) {
    words.insert(words.begin(), rank.begin(), rank.end());
    return words;
  };
  EXPECT_THAT(Run(with({"--seed", "c:2"})).out, StartsWith("RANK  NODE  SCORE\n   1  c:2   1\n"));
  EXPECT_EQ(Report(with({"--seed", "7", "--seed", "bob", "--weights", "1,3", "-o",
                         Path("r.csv")}))["labels"]
                .dump(),
            R"(["bob"])");
  EXPECT_EQ(TextIn("r.csv"), "node,score\n7,0.25\nann,0\nbob,0.75\nc:2,0\n");
  ExpectFailure(with({"--seed", "0"}), "\"0\", which is not among the nodes");

  const Json sets =
      Report(with({"--seeds", SaveText("s.csv", "set,node,weight\nb,ann,1\na,7,2\n")}));
  EXPECT_EQ(sets["set_labels"].dump(), R"(["a","b"])");
  EXPECT_EQ(sets["labels"].dump(), R"([["7"],["ann"]])");

  Report({"put", "sparse", SaveText("sparse.csv", "5,9000000000\n9000000000,5\n")});
  EXPECT_EQ(
      Report({"pagerank", "sparse", "--seed", "9000000000", "--weights", "2", "-k", "1"})["labels"]
          .dump(),
      "[9000000000]");
}

TEST_F(CliLabels, CannotDriveATerminalOrBendATable) {
  const std::vector<std::string> names = {"\x1b[2J\n", "\u009b", "日本", "é"};
  const std::vector<double> values = {4, 3, 2, 1};
  ASSERT_OK(client_.Put("odd", {.shape = {1, 4},
                                .values = Elements::Borrow(values),
                                .row_labels = Labels::OfTexts({"q"}),
                                .column_labels = Labels::OfTexts(names)}));
  EXPECT_THAT(Run({"topk", "odd", "--query", "q"}).out,
              StartsWith("QUERY  RANK  LABEL        SCORE\n"
                         "    0     1  \\x1b[2J\\x0a  4\n"
                         "    0     2  \\xc2\\x9b     3\n"
                         "    0     3  日本         2\n"
                         "    0     4  é            1\n"));
  EXPECT_EQ(Report({"topk", "odd", "--query", "q"})["labels"][0], Json(names));
}

}  // namespace
}  // namespace sparsewire
