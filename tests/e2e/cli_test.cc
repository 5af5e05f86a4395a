// The command-line program, run as a user would run it.

#include "tests/e2e/cli.h"

#include <fcntl.h>
#include <png.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_split.h"
#include "core/io/array_file.h"
#include "core/io/file.h"
#include "core/product_check.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using C128 = Complex<double>;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Contents(const std::filesystem::path& path) {
  const Buffer bytes = Must(ReadFile(path));
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(bytes.size())};
}

// Where the environment says that a directory was copied, or else where the build had it.
std::string Directory(const char* variable, const char* built) {
  const char* copied = std::getenv(variable);
  return copied != nullptr ? copied : built;
}

class Cli : public CliTest {
 protected:
  // Runs in the scratch directory, and stops at the first command that fails.
  Outcome Shell(const std::string& script) const {
    return Process("/bin/bash",
                   {"-eo", "pipefail", "-c", R"(cd "$1"; PATH=$2:$PATH; )" + script, "bash",
                    directory_.path(), Directory("SPARSEWIRE_BIN_DIR", SPARSEWIRE_BUILT_BIN_DIR)},
                   {"SPARSEWIRE_SERVER=" + server().address()})
        .Wait();
  }

  const std::string x_ = Save("x.npy", Column({1, 10}, DType::kF64).array());
};

TEST_F(Cli, WaitsForTuningAndShowsWhatServes) {
  Report({"put", "web", Save("a.npz", Diagonal({2, 3})), "--wait"});
  EXPECT_EQ(Report({"multiply", "web", x_, "--deterministic"})["values"], Json({2, 30}));
  const Json plans = Report({"describe", "web"})["plans"];
  ASSERT_EQ(plans.size(), 7);
  EXPECT_EQ(plans[5]["max_width"], 64);
  EXPECT_EQ(plans[5]["pending"], false);
  EXPECT_EQ(plans[5]["kernel"], plans[5]["candidates"][0]["kernel"]);
  EXPECT_EQ(plans[6]["deterministic"], true);
  EXPECT_THAT(Run({"describe", "web"}).out,
              ContainsRegex("A x +33-64 .* serves; timed at width 64"));
}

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
  ExpectFailure({"describe", "web"}, "sparsewire: NAME_NOT_FOUND: ");
}

TEST_F(Cli, WritesATransposedProductOfManyColumns) {
  Report({"put", "a", Save("a.mtx.gz", Sparse({{1, 0, 2}, {0, 3, 0}}).array())});
  const std::string x = Save("wide.npy", DenseOf({{1, 2}, {10, 20}}, DType::kF32).array());
  Report({"multiply", "a", x, "-o", Path("y.npy"), "--transpose"});
  const Dense y = Must(Dense::From(Must(ReadArray(Path("y.npy")))));
  EXPECT_EQ(ToRows(y.view()), Rows({{1, 2}, {30, 60}, {2, 4}}));
}

TEST_F(Cli, GivesOneMatrixOneVersionFromEveryKindOfFile) {
  const std::string mtx = SaveText(
      "a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n3 1 -2\n1 2 0.5\n2 3 7\n");
  const Json version = Report({"put", "a", mtx})["version"];
  const std::string edges = SaveText("a.csv", "source,target,weight\r\n2,3,7\r\n1,2,0.5\r\n3,1,-2");
  EXPECT_EQ(Report({"put", "b", edges, "--first-index", "1"})["version"], version);
  for (const std::string file : {"b.npz", "b.safetensors", "b.mtx.gz"}) {
    Report({"convert", edges, Path(file), "--first-index", "1"});
    EXPECT_EQ(Report({"put", "b", Path(file)})["version"], version) << file;
  }
  for (const std::string format : {"coo", "csr", "csc"}) {
    for (const std::string file : {"c.npz", "c.safetensors"}) {
      Report({"get", "a", "-o", Path(file), "--format", format, "--index-dtype", "i64"});
      EXPECT_EQ(NameOf(Must(ReadArray(Path(file))).format), format);
      EXPECT_EQ(Report({"put", "b", Path(file)})["version"], version) << format << " " << file;
    }
  }
}

TEST_F(Cli, ConvertsWithoutAServer) {
  const auto convert = [&](const std::string& in, const std::string& out, Words words) {
    words.insert(words.begin(),
                 {"convert", Path(in), Path(out), "--server", "unix:" + Path("nobody")});
    Report(words);
    return Must(ReadArray(Path(out)));
  };
  Save("a.npy", DenseOf({{0, 0, 1, 0}, {0, 0, 0, 2}}).array());
  const Array blocks = convert("a.npy", "b.npz", {"--block-shape", "2x2", "--dtype", "f32"});
  EXPECT_EQ(blocks.format, Format::kBsr);
  EXPECT_EQ(blocks.dtype(), DType::kF32);
  EXPECT_THAT(ToDoubles(blocks.values), ElementsAre(1, 0, 0, 2));
  EXPECT_THAT(convert("b.npz", "c.safetensors", {}).block_shape, ElementsAre(2, 2));
  EXPECT_EQ(convert("b.npz", "d.mtx", {}).values.size(), 4);
  EXPECT_EQ(convert("b.npz", "d.mtx", {"--drop-zeros"}).values.size(), 2);
  EXPECT_THAT(ToDoubles(convert("d.mtx", "e.npy", {}).values), ElementsAre(0, 0, 1, 0, 0, 0, 0, 2));
}

TEST_F(Cli, StoresADenseArrayDenseAndConvertsItOnTheWayOut) {
  const Json put = Report({"put", "a", Save("a.npy", DenseOf({{0, 1.5}, {2, 0}}).array())});
  EXPECT_EQ(put["format"], "dense");
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({15, 2}));
  Report({"get", "a", "-o", Path("back.npy")});
  EXPECT_EQ(Contents(Path("back.npy")), Contents(Path("a.npy")));
  const Json got =
      Report({"get", "a", "-o", Path("a.safetensors"), "--format", "coo", "--dtype", "bf16"});
  EXPECT_EQ(got["entries"], 2);
  EXPECT_EQ(Must(ReadArray(Path("a.safetensors"))).dtype(), DType::kBF16);
}

TEST_F(Cli, DescribesTheStructureUnlessToldToBeBrief) {
  ASSERT_OK(client_.Put("a", Coo(3, 3, {{0, 0, 0}, {0, 1, 2}, {1, 0, 2}})));
  EXPECT_EQ(Report({"describe", "a"})["structure"], Json::parse(R"({
      "entries": 3, "explicit_zeros": 1, "shortest_row": 0, "median_row": 1, "longest_row": 2,
      "empty_rows": 1, "symmetry": "symmetric",
      "picture": {"rows": 3, "columns": 3, "counts": [1, 1, 0, 1, 0, 0, 0, 0, 0]}})"));
  EXPECT_THAT(Run({"describe", "a"}).out,
              AllOf(ContainsRegex("density +33.3%"), HasSubstr("│████  │")));
  EXPECT_FALSE(Report({"describe", "a", "--brief"}).contains("structure"));
  Report({"put", "staged", x_, "--stage"});
  EXPECT_EQ(Report({"describe", "staged"})["structure"]["entries"], 2);
}

TEST_F(Cli, DrawsThePatternAsAPngInTheMatrixsProportions) {
  ASSERT_OK(client_.Put("a", Coo(2000, 4000, {{0, 3999, 1}})));
  Report({"spy", "a", "-o", Path("a.png"), "--size", "4"});
  png_image image = {.version = PNG_IMAGE_VERSION};
  ASSERT_TRUE(png_image_begin_read_from_file(&image, Path("a.png").c_str()));
  EXPECT_EQ(image.width, 4);
  image.format = PNG_FORMAT_GRAY;
  std::vector<uint8_t> pixels(size_t{image.width} * image.height);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  EXPECT_THAT(pixels, ElementsAre(255, 255, 255, testing::Lt(200), 255, 255, 255, 255));
}

TEST_F(Cli, MultipliesAndLoadsInEveryDType) {
  for (const DType dtype : kDTypes) {
    if (!IsValue(dtype)) continue;
    SCOPED_TRACE(NameOf(dtype));
    const CanonicalCsr a = Ragged(50, 30, dtype);
    const Dense x = RandomDense(Layout::RowMajor(30, 2), dtype, 1);
    Report({"put", "a", Save("a.safetensors", a.array())});
    Report({"multiply", "a", Save("x.safetensors", x.array()), "-o", Path("y.safetensors")});
    const Dense y = Must(Dense::From(Must(ReadArray(Path("y.safetensors")))));
    EXPECT_OK(ProductCheck(a, x.view()).Verify(y.view()));
    EXPECT_GE(Report({"load", "a", "--concurrency", "2", "--duration", "1ms"})["calls"], 2);
  }
}

TEST_F(Cli, CastsXToTheMatrixsDTypeButKeepsF32AndNeverMakesAFloatAnInteger) {
  ASSERT_OK(client_.Put("half", Diagonal({1, 2}, DType::kF16)));
  EXPECT_EQ(Report({"multiply", "half", x_})["dtype"], "f16");
  EXPECT_EQ(Report({"multiply", "half", x_, "--dtype", "f32"})["dtype"], "f32");
  const std::string single = Save("single.npy", Column({1, 4097}, DType::kF32).array());
  EXPECT_EQ(Report({"multiply", "half", single})["values"], Json({1, 8194}));
  ExpectFailure({"multiply", "half", Save("big.npy", Column({1, 1e6}, DType::kF64).array())},
                "f16 cannot hold");

  ASSERT_OK(client_.Put("bytes", Diagonal({1, 100}, DType::kI8)));
  const std::string whole =
      SaveText("whole.mtx", "%%MatrixMarket matrix array integer general\n2 1\n3\n100\n");
  EXPECT_EQ(Report({"multiply", "bytes", whole, "--c", whole, "--beta", "1"})["values"],
            Json::parse("[[6], [10100]]"));
  EXPECT_EQ(Report({"multiply", "bytes", whole, "--alpha", "0.5", "--dtype", "f32"})["values"],
            Json::parse("[[1.5], [5000]]"));
  ExpectFailure({"multiply", "bytes", single}, "a float is never cast to an integer");
  ExpectFailure({"multiply", "bytes", Save("part.npy", Column({1, 0.5}, DType::kF64).array())},
                "0.5, which i8 cannot hold");
}

TEST_F(Cli, TakesTheAdjointAndComplexFactors) {
  Report({"put", "a",
          Save("a.npy", {.shape = {2, 2}, .values = Elements::Own<C128>({{1, 2}, {0, 3}, 0, 4})})});
  const std::string x = Save("z.npy", {.shape = {2}, .values = Elements::Own<C128>({1, {0, 1}})});
  EXPECT_EQ(Report({"multiply", "a", x, "--adjoint"})["values"], Json::parse("[[1, -2], [0, 1]]"));
  EXPECT_EQ(Report({"multiply", "a", x, "--alpha", "1i", "--c", x_, "--beta", "1-1i"})["values"],
            Json::parse("[[-1, -3], [6, -10]]"));
}

TEST_F(Cli, GivesAComplexResultForAComplexXOnARealMatrix) {
  ASSERT_OK(client_.Put("a", Sparse({{1, 2}, {0, 3}}, DType::kF32).array()));
  const std::string x =
      Save("z.npy", {.shape = {2}, .values = Elements::Own<C128>({{1, 1}, {0, 10}})});
  const Json product = Report({"multiply", "a", x});
  EXPECT_EQ(product["dtype"], "c64");
  EXPECT_EQ(product["values"], Json::parse("[[1, 21], [0, 30]]"));
  EXPECT_EQ(Report({"multiply", "a", x, "--transpose", "--alpha", "1i", "--c", x_, "--beta",
                    "1"})["values"],
            Json::parse("[[0, 1], [-22, 2]]"));
  EXPECT_EQ(Report({"multiply", "a", x, "--store-as", "y"})["stored"]["dtype"], "c64");
}

TEST_F(Cli, AppliesScalesBiasesActivationsAndGates) {
  ASSERT_OK(client_.Put("a", Diagonal({1, -2, 3, 4}, DType::kF32)));
  const std::string ones = Save("ones.npy", Column({1, 1, 1, 1}, DType::kF64).array());
  const std::string two = Save("two.npy", Column({2}, DType::kF64).array());
  ASSERT_OK(client_.Put("b", Column({0, 0, 10, 20}, DType::kF16).array()));
  EXPECT_EQ(Report({"multiply", "a", ones, "--scale-per-column", two, "--bias-per-row", "stored:b",
                    "--activation", "relu"})["values"],
            Json::parse("[2, 0, 16, 28]"));
  EXPECT_EQ(Report({"multiply", "a", ones, "--scale-per-row", ones, "--bias-per-column", two,
                    "--gate", "reglu", "--pairing", "concatenated"})["values"],
            Json::parse("[15, 0]"));
  ExpectFailure({"multiply", "a", ones, "--bias-per-row", two}, "has 1 elements, but needs 4");
}

TEST_F(Cli, MultipliesBatches) {
  const std::string xs =
      Save("xs.npy", {.shape = {2, 1}, .values = Numbers(DType::kF64, {1, 2, 3, 4}), .batch = 2});
  const std::string as =
      Save("as.npy", {.shape = {1, 2}, .values = Numbers(DType::kF64, {1, 0, 0, 5}), .batch = 2});
  ASSERT_OK(client_.Put("one", Sparse({{1, 10}}).array()));
  EXPECT_EQ(Report({"put", "two", as})["batch"], 2);
  EXPECT_EQ(Report({"multiply", "one", xs})["values"], Json::parse("[[[21]], [[43]]]"));
  EXPECT_EQ(Report({"multiply", "two", x_})["values"], Json::parse("[[1], [50]]"));
  Report({"multiply", "two", xs, "-o", Path("y.npy")});
  const Array y = Must(ReadArray(Path("y.npy")));
  EXPECT_EQ(y.batch, 2);
  EXPECT_THAT(ToDoubles(y.values), ElementsAre(1, 20));
  EXPECT_EQ(Report({"describe", "two"})["structure"]["symmetry"], nullptr);
  ExpectFailure({"load", "two"}, "is a batch");
}

TEST_F(Cli, TakesDenseOperandsFromTablesOfText) {
  ASSERT_OK(client_.Put("a", Sparse({{1, 0, 2}, {0, 3, 0}}).array()));
  for (const std::string& x :
       {SaveText("line.txt", "1 2 3\n"), SaveText("x.csv", "0\n1.0\n2.0\n3.0\n"),
        SaveText("indexed.csv", ",x\n0,1\n1,2\n2,3\n")}) {
    EXPECT_EQ(Report({"multiply", "a", x})["values"], Json({7, 6})) << x;
  }
  const std::string two = SaveText("two.csv", "0\n10\n");
  EXPECT_EQ(Report({"multiply", "a", two, "--transpose"})["values"], Json({0, 30, 0}));
  EXPECT_EQ(Report({"multiply", "a", Path("x.csv"), "--c", two, "--beta", "1", "--bias-per-row",
                    two, "--scale-per-column", SaveText("scale.csv", "0\n2.0\n")})["values"],
            Json({14, 32}));
  Report({"get", "a", "-o", Path("a.csv")});
  ExpectFailure({"multiply", "a", Path("a.csv")}, "marks an edge list");
}

TEST_F(Cli, WritesAResultAsATableThatItReadsBack) {
  ASSERT_OK(client_.Put("a", Diagonal({2, 4})));
  Report({"multiply", "a", SaveText("x.txt", "0 0.1\n0.25 3\n"), "-o", Path("y.csv")});
  EXPECT_EQ(Contents(Path("y.csv")), "0.0,0.2\n1,12\n");
  Report({"solve", "a", Path("y.csv"), "--x0", Path("x.txt"), "-o", Path("back.tsv")});
  EXPECT_EQ(Contents(Path("back.tsv")), "0.0\t0.1\n0.25\t3\n");
}

TEST_F(Cli, PutsAndConvertsATableOnlyWhenToldThatItIsOne) {
  const std::string table = SaveText("a.txt", "1.0e+00 2.0e+00\n0.0e+00 4.0e+00\n");
  ExpectFailure({"put", "a", table}, "put or convert it with --table");
  const Json put = Report({"put", "a", table, "--table"});
  EXPECT_FALSE(put.contains("nodes_without_edges"));
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({21, 40}));
  Report({"convert", table, Path("b.csv"), "--table", "--format", "dense"});
  ExpectFailure({"put", "b", Path("b.csv")}, "--table");
  EXPECT_EQ(Report({"put", "b", Path("b.csv"), "--table"})["version"], put["version"]);
}

TEST_F(Cli, TakesIdsFromAColumnOfText) {
  ASSERT_OK(client_.Put("a", Sparse({{4, 3, 2, 1}, {0, 0, 0, 0}}).array()));
  const std::string ids = SaveText("ids.txt", "# seen so far\n2\n0\n");
  EXPECT_EQ(Report({"topk", "a", x_, "--exclude", ids})["ids"], Json::parse("[[1, 3]]"));
  EXPECT_EQ(Report({"topk", "a", x_, "--allow", SaveText("one.csv", "item\n3\n")})["ids"],
            Json::parse("[[3]]"));
}

TEST_F(Cli, TakesOperandsFromTheServerAndLeavesAResultThere) {
  ASSERT_OK(client_.Put("a", Diagonal({2, 3})));
  Report({"put", "x", x_, "--dtype", "f32"});
  EXPECT_EQ(Report({"multiply", "a", "stored:x", "--store-as", "y"})["stored"]["format"], "dense");
  EXPECT_EQ(Report({"multiply", "a", "stored:y", "--c", "stored:x", "--beta", "1"})["values"],
            Json({5, 100}));
  ExpectFailure({"multiply", "a", "stored:a"}, "is sparse");
}

TEST_F(Cli, StagesAndPromotes) {
  const Json first = Report({"put", "a", Save("1.mtx", Diagonal({1, 1}))});
  const Json second = Report({"put", "a", Save("2.mtx", Diagonal({2, 2})), "--stage"});
  const std::string pin = "a@" + second["version"].get<std::string>().substr(0, 12);
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({1, 10}));
  EXPECT_EQ(Report({"multiply", pin, x_})["values"], Json({2, 20}));
  ExpectFailure({"promote", pin, "--if-generation", first["generation"].dump()},
                "sparsewire: GENERATION_MISMATCH: ");
  EXPECT_EQ(Report({"promote", pin})["current"], second["version"]);
  EXPECT_EQ(Report({"multiply", "a", x_})["values"], Json({2, 20}));
}

TEST_F(Cli, StagesAndGuardsEveryStoredResult) {
  ASSERT_OK(client_.Put("a", Diagonal({2, 3})));
  const std::string complex =
      Save("z.npy", {.shape = {2}, .values = Elements::Own<C128>({{1, 1}, {0, 10}})});
  const std::string pixel = Save("pixel.npy", DenseOf({{1, 2}}).array());
  for (const Words& command : std::vector<Words>{{"multiply", "a", x_},
                                                 {"multiply", "a", complex},
                                                 {"solve", "a", x_},
                                                 {"solve", "a", complex},
                                                 {"topk", "a", x_},
                                                 {"pagerank", "a"},
                                                 {"conv2d", "a", pixel, "--x-shape", "1,1,1,2"}}) {
    SCOPED_TRACE(testing::PrintToString(command));
    const auto with = [&](Words words) {
      words.insert(words.begin(), command.begin(), command.end());
      words.insert(words.end(), {"--store-as", "y"});
      return words;
    };
    const Json before = Report({"put", "y", x_});
    ExpectFailure(with({"--if-generation", "0"}), "sparsewire: GENERATION_MISMATCH: ");
    const Json staged =
        Report(with({"--stage", "--if-generation", before["generation"].dump()}))["stored"];
    EXPECT_EQ(staged["staged"], true);
    EXPECT_EQ(Report({"describe", "y"})["version"], before["version"]);
    Report(with({"--if-generation", staged["generation"].dump()}));
    EXPECT_EQ(Report({"describe", "y"})["version"], staged["version"]);
  }
}

TEST_F(Cli, LoadsAServerAndAccountsForEveryCall) {
  ASSERT_OK(client_.Put("a", Ragged(500, 300, DType::kF32).array()));
  for (Words words : {Words{}, Words{"--transpose", "--width", "3"}}) {
    words.insert(words.begin(), {"load", "a", "--concurrency", "16", "--duration", "100ms"});
    const Json report = Report(words);
    EXPECT_GE(report["calls"], 16);
    EXPECT_EQ(report["wrong_answers"], 0);
    EXPECT_EQ(report["failed_calls"], 0);
    EXPECT_LE(report["latency_seconds"]["p50"], report["latency_seconds"]["p99"]);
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

TEST_F(Cli, PrintsAFailureAsJsonOnStandardErrorIfAskedForJson) {
  const Outcome absent = Run({"describe", "absent", "--json"});
  EXPECT_EQ(absent.exit_code, 1);
  EXPECT_EQ(absent.out, "");
  const Json error = Json::parse(absent.err)["error"];
  EXPECT_EQ(error["code"], "NOT_FOUND");
  EXPECT_EQ(error["reason"], "NAME_NOT_FOUND");
  EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("absent"));
  EXPECT_TRUE(error["request_id"].is_string());

  const Outcome misused = Run({"describe", "--json"});
  EXPECT_EQ(misused.exit_code, 2);
  EXPECT_EQ(Json::parse(misused.err)["error"]["reason"], nullptr);
  EXPECT_THAT(Run({"describe"}).err, testing::StartsWith("sparsewire: INVALID_ARGUMENT: "));
}

TEST_F(Cli, ChecksTheOutputsExtensionBeforeAnyWork) {
  ExpectFailure({"convert", Path("absent.mtx"), Path("a.doc")}, "a.doc");
  ExpectFailure({"convert", Path("absent.mtx"), Path("a.npy"), "--format", "csr"}, "a.npy");
  ExpectFailure({"get", "absent", "-o", Path("a.doc")}, "a.doc");
  ExpectFailure({"multiply", "absent", x_, "-o", Path("a.doc")}, "a.doc");
  ExpectFailure({"spy", "absent", "-o", Path("a.jpg")}, "must end in .png");
}

TEST_F(Cli, SpoilsNoExistingFileAndLeavesNoOther) {
  const std::string a = Save("a.mtx", Diagonal({1, 1e300}));
  Report({"put", "a", a});
  const std::string npz = SaveText("kept.npz", "before");
  const std::string png = SaveText("kept.png", "before");
  ExpectFailure({"convert", a, npz, "--dtype", "f32"}, "f32");
  ExpectFailure({"convert", a, npz, "--block-shape", "3x3"}, "block_shape");
  ExpectFailure({"get", "a", "-o", npz, "--dtype", "i8"}, "i8");
  const std::string vast = Save("vast.mtx", Coo(1'000'000, 1'000'000'000, {}));
  ExpectFailure({"convert", vast, Path("vast.npy")}, "the result would take");
  ExpectFailure({"spy", "absent", "-o", png}, "NOT_FOUND");
  ExpectFailure({"spy", "a", "-o", Path("no/such.png")}, "such.png");
  EXPECT_EQ(Contents(npz), "before");
  EXPECT_EQ(Contents(png), "before");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(directory_.path())), 5);
}

TEST_F(Cli, ShowsProgressOnATerminalAndThenWipesIt) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_GE(terminal, 0);
  ASSERT_EQ(unlockpt(terminal), 0);
  const Outcome outcome =
      Shell(absl::StrCat("exec 2>", ptsname(terminal),
                         "; sparsewire put a x.npy --json; sparsewire get a -o y.npy >/dev/null"));
  std::string shown;
  for (char next = 0; read(terminal, &next, 1) == 1;) shown += next;
  close(terminal);
  EXPECT_EQ(outcome.exit_code, 0) << shown;
  EXPECT_EQ(Json::parse(outcome.out)["name"], "a");
  EXPECT_THAT(shown, AllOf(ContainsRegex("\rReading .*\rUploading .*\rDownloading .*100%"),
                           testing::EndsWith("\r\x1b[K")));
}

TEST_F(Cli, RunsTheExamplesOfItsManual) {
  const std::vector<std::string> blocks = absl::StrSplit(
      Contents(Directory("SPARSEWIRE_SOURCE_DIR", SPARSEWIRE_BUILT_SOURCE_DIR) + "/docs/cli.md"),
      "```sh\n");
  ASSERT_GT(blocks.size(), 1);
  for (size_t at = 1; at < blocks.size(); ++at) {
    const std::string script = blocks[at].substr(0, blocks[at].find("```"));
    const Outcome outcome = Shell(script);
    EXPECT_EQ(outcome.exit_code, 0) << script << outcome.err;
  }
}

}  // namespace
}  // namespace sparsewire
