// The command-line program, run as a user would run it.

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/io/array_file.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;

class Cli : public ServerTest {
 protected:
  static Outcome Run(const Words& words) {
    return Process("sparsewire", words, {"SPARSEWIRE_SERVER=" + server().address()}).Wait();
  }

  static Json Report(Words words) {
    words.emplace_back("--json");
    const Outcome outcome = Run(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return Json::parse(outcome.out);
  }

  static void ExpectFailure(const Words& words, const std::string& cause) {
    const Outcome outcome = Run(words);
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << "one line: " << outcome.err;
  }

  std::string Path(const std::string& name) const { return directory_.path() / name; }

  std::string Save(const std::string& name, const Array& array) const {
    EXPECT_OK(WriteArray(Path(name), array));
    return Path(name);
  }

  std::string SaveText(const std::string& name, const std::string& text) const {
    std::ofstream(Path(name)) << text;
    return Path(name);
  }

  ScratchDirectory directory_;
  const std::string x_ = Save("x.npy", Column({1, 10}, DType::kF64).array());
};

TEST_F(Cli, TakesAMatrixMarketFileThroughItsWholeLife) {
  const std::string file = SaveText(
      "a b.mtx", "%%MatrixMarket matrix coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 3\n");
  const Json put = Report({"put", "web", file, "--dtype", "f32"});
  EXPECT_EQ(put["entries"], 3);
  EXPECT_EQ(put["dtype"], "f32");
  EXPECT_EQ(Report({"ls"}).at(0)["current"], put["version"]);
  EXPECT_THAT(Run({"ls"}).out, HasSubstr("web"));
  EXPECT_EQ(Report({"describe", "web"})["version"], put["version"]);

  EXPECT_EQ(Report({"multiply", "web", x_})["values"], Json({34, 3}));
  EXPECT_EQ(Report({"multiply", "web", x_, "--alpha", "2", "--c", x_, "--beta", "-1"})["values"],
            Json({67, -4}));

  Report({"get", "web", "-o", Path("back.mtx.gz")});
  EXPECT_EQ(Report({"put", "copy", Path("back.mtx.gz"), "--dtype", "f32"})["version"],
            put["version"]);

  Report({"rm", "web"});
  EXPECT_EQ(Report({"ls", "w"}), Json::array());
  ExpectFailure({"describe", "web"}, "NOT_FOUND");
}

TEST_F(Cli, WritesATransposedProductOfManyColumns) {
  Report({"put", "a", Save("a.mtx.gz", Sparse({{1, 0, 2}, {0, 3, 0}}).array())});
  const std::string x = Save("wide.npy", DenseOf({{1, 2}, {10, 20}}, DType::kF32).array());
  Report({"multiply", "a", x, "-o", Path("y.npy"), "--transpose"});
  const Dense y = Must(Dense::From(Must(ReadArray(Path("y.npy")))));
  EXPECT_EQ(ToRows(y.view()), Rows({{1, 2}, {30, 60}, {2, 4}}));
}

TEST_F(Cli, StagesAndPromotes) {
  const Json first = Report({"put", "a", Save("1.mtx", Diagonal({1, 1}))});
  const Json second = Report({"put", "a", Save("2.mtx", Diagonal({2, 2})), "--stage"});
  const std::string pin = "a@" + second["version"].get<std::string>().substr(0, 12);
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({1, 10}));
  EXPECT_EQ(Report({"multiply", pin, x_})["values"], Json({2, 20}));
  ExpectFailure({"promote", pin, "--if-generation", first["generation"].dump()}, "ABORTED");
  EXPECT_EQ(Report({"promote", pin})["current"], second["version"]);
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({2, 20}));
}

TEST_F(Cli, LoadsAServerAndAccountsForEveryCall) {
  ASSERT_OK(client_.Put("a", Ragged(500, 300, DType::kF32).array()));
  for (Words words : {Words{}, Words{"--transpose", "--width", "3"}}) {
    words.insert(words.begin(), {"load", "a", "--concurrency", "16", "--duration", "100ms"});
    const Json report = Report(words);
    EXPECT_GE(report["calls"], 16);
    EXPECT_EQ(report["wrong_answers"], 0);
    EXPECT_EQ(report["failed_calls"], 0);
    EXPECT_LE(report["latency_ms"]["p50"], report["latency_ms"]["p99"]);
    int64_t calls = 0;
    for (const Json& count : report["calls_by_batch_size"]) calls += count.get<int64_t>();
    EXPECT_EQ(report["calls"], calls);
  }
}

TEST_F(Cli, NamesTheCauseOfAFailureAndChangesNothing) {
  const Matrix a = Must(client_.Put("a", Diagonal({1, 2, 3})));
  const std::string bad =
      SaveText("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 4\n");
  ExpectFailure({"put", "a", bad}, "line 3");
  ExpectFailure({"put", "a", Path("absent.mtx")}, "absent.mtx");
  ExpectFailure({"multiply", "a", x_, "-o", Path("y.npy")}, "x has 2 rows");
  ExpectFailure({"get", "absent", "-o", Path("y.mtx")}, "\"absent\"");
  ExpectFailure({"ls", "--server", "unix:" + Path("nobody")}, Path("nobody"));
  EXPECT_FALSE(std::filesystem::exists(Path("y.npy")));
  EXPECT_FALSE(std::filesystem::exists(Path("y.mtx")));
  EXPECT_THAT(Must(client_.List()), ElementsAre(testing::Field(&NameInfo::current, a.version())));
}

}  // namespace
}  // namespace sparsewire
