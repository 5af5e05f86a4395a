#include "client/cli/command_line.h"

#include <cmath>
#include <cstdlib>

#include "absl/strings/str_split.h"
#include "client/cli/complex_parts.h"
#include "client/cli/repeated_check.h"
#include "client/cli/report.h"
#include "client/cli/typography.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

absl::StatusOr<Invocation> Parse(absl::string_view line) {
  return ParseCommandLine(absl::StrSplit(line, absl::ByAnyChar(" \n"), absl::SkipEmpty()));
}

template <typename Arguments>
Arguments ParseAs(absl::string_view line) {
  return std::get<Arguments>(Must(Parse(line)).command);
}

TEST(CommandLine, ReadsPut) {
  const auto put = ParseAs<PutArguments>("put web a.mtx --dtype f32 --stage --if-generation 010");
  EXPECT_EQ(put.name, "web");
  EXPECT_EQ(put.file, "a.mtx");
  EXPECT_EQ(put.reading.dtype, DType::kF32);
  EXPECT_TRUE(put.options.stage);
  EXPECT_EQ(put.options.if_generation, 10);
  EXPECT_EQ(ParseAs<PutArguments>("put web a.mtx").options.if_generation, std::nullopt);
}

TEST(CommandLine, ReadsMultiplyWithNegativeScalars) {
  const auto multiply = ParseAs<MultiplyArguments>(
      "multiply web x.npy -o y.npy --transpose --alpha -2 --beta -.5 --c c.npy");
  EXPECT_EQ(multiply.output, "y.npy");
  EXPECT_EQ(multiply.epilogue.c, "c.npy");
  EXPECT_EQ(multiply.op, Op::kTranspose);
  EXPECT_EQ(multiply.epilogue.alpha, -2.0);
  EXPECT_EQ(multiply.epilogue.beta, -0.5);
}

TEST(CommandLine, ReadsConv2dWithOneNumberOrTwo) {
  const auto conv = ParseAs<Conv2dArguments>(
      "conv2d f x.npy --stride 2 --padding 1,0 --dilation 1x3 --groups 4 --mode convolution "
      "--filter-size 3X2 --output-size 5,6");
  EXPECT_EQ(
      conv.geometry,
      (ConvGeometry{
          Size2d{3, 2}, {2, 2}, {1, 0}, false, {1, 3}, 4, ConvMode::kConvolution, Size2d{5, 6}}));
  EXPECT_EQ(ParseAs<Conv2dArguments>("conv2d f x.npy --padding same").geometry,
            ConvGeometry{.same_padding = true});
  EXPECT_THAT(ParseAs<Conv2dArguments>("conv2d f --kind dgrad --dy y --x-shape 0,2,3,4").x_shape,
              ElementsAre(0, 2, 3, 4));
}

TEST(CommandLine, RefusesAConv2dThatLacksAnOperandOrWouldIgnoreOne) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "fprop needs X"},
           {"x --dy y", "takes no --dy"},
           {"x --dense-gradient", "takes no --dense-gradient"},
           {"x --kind wgrad", "wgrad needs --dy"},
           {"x --kind wgrad --dy y --alpha 2", "no part of the epilogue"},
           {"x --kind dgrad --dy y", "takes no X"},
           {"--kind dgrad --dy y", "needs --x-shape"},
           {"x --x-shape 1,2,3", "\"1,2,3\" is not"},
           {"x --stride 0", "\"0\" is not"},
           {"x --stride 1,2,3", "\"1,2,3\" is not"},
           {"x --padding valid", "\"valid\" is not same"},
           {"x --gate glu", "--gate"}}) {
    EXPECT_THAT(std::string(Parse("conv2d f " + line).status().message()), HasSubstr(cause));
  }
}

TEST(CommandLine, ReadsSolveAndPageRank) {
  const auto solve = ParseAs<SolveArguments>(
      "solve K b --adjoint --method bicgstab --preconditioner jacobi --rtol 1e-3 --max-iterations "
      "0");
  EXPECT_EQ(solve.op, Op::kAdjoint);
  EXPECT_EQ(solve.settings,
            (SolveSettings{SolveMethod::kBicgstab, Preconditioner::kJacobi, 1e-3, 0}));
  const auto rank = ParseAs<PageRankArguments>(
      "pagerank --seed 4 --seed 017 web -k 3 --damping 1 --tolerance 0 --max-iterations 7");
  EXPECT_THAT(rank.seeds.words, ElementsAre("4", "017"));
  EXPECT_EQ(rank.settings, (PageRankSettings{1, 0, 7, 3}));
}

TEST(CommandLine, ReadsConvert) {
  const auto convert = ParseAs<ConvertArguments>(
      "convert a.csv b.npz --format BSR --block-shape 2X4 --drop-zeros --index-dtype i64 --dtype "
      "bf16 "
      "--first-index 1 --shape 6x8 --edge-columns 2,1,5");
  EXPECT_EQ(convert.conversion.format, Format::kBsr);
  EXPECT_THAT(convert.conversion.block_shape, ElementsAre(2, 4));
  EXPECT_TRUE(convert.conversion.drop_zeros);
  EXPECT_EQ(convert.conversion.index_dtype, DType::kI64);
  EXPECT_EQ(convert.reading.dtype, DType::kBF16);
  EXPECT_EQ(convert.reading.first_index, 1);
  EXPECT_THAT(convert.reading.shape, ElementsAre(6, 8));
  EXPECT_THAT(convert.reading.edge_columns, ElementsAre(2, 1, 5));
}

TEST(CommandLine, GivesLoadItsConnections) {
  const Invocation given = Must(Parse("load web --concurrency 64 --duration 1m --connections 3"));
  EXPECT_EQ(given.client.connections, 3);
  EXPECT_EQ(std::get<LoadArguments>(given.command).duration, absl::Minutes(1));
  EXPECT_EQ(Must(Parse("load web --concurrency 1")).client.connections, 1);
}

TEST(CommandLine, TakesANameThatIsAlsoACommand) {
  EXPECT_EQ(ParseAs<RemoveArguments>("rm ls").name, "ls");
  EXPECT_EQ(ParseAs<ListArguments>("ls load").prefix, "load");
  EXPECT_EQ(ParseAs<PutArguments>("put put a.mtx").name, "put");
}

TEST(CommandLine, TakesSharedOptionsBeforeOrAfterTheCommand) {
  for (const char* line :
       {"--json --server unix:s --timeout 2s ls", "ls --json --server unix:s --timeout 2"}) {
    const Invocation invocation = Must(Parse(line));
    EXPECT_TRUE(invocation.json);
    EXPECT_EQ(invocation.server, "unix:s");
    EXPECT_EQ(invocation.client.timeout, absl::Seconds(2));
    EXPECT_EQ(invocation.client.transfer_timeout, absl::Seconds(2));
  }
}

TEST(CommandLine, PrefersTheServerFlagToTheEnvironmentToTheDefault) {
  setenv("SPARSEWIRE_SERVER", "unix:environment", 1);
  EXPECT_EQ(Must(Parse("--server unix:flag ls")).server, "unix:flag");
  EXPECT_EQ(Must(Parse("ls --server unix:flag")).server, "unix:flag");
  EXPECT_EQ(Must(Parse("ls")).server, "unix:environment");
  unsetenv("SPARSEWIRE_SERVER");
  EXPECT_EQ(Must(Parse("ls")).server, "127.0.0.1:50051");
}

TEST(CommandLine, TakesSecurityFromOptionsBeforeVariables) {
  EXPECT_EQ(Must(Parse("ls")).client.tls, std::nullopt);
  EXPECT_EQ(Must(Parse("--tls ls")).client.tls, ClientTls());
  const std::pair<const char*, const char*> variables[] = {{"SPARSEWIRE_CA", "ca"},
                                                           {"SPARSEWIRE_KEY", "key"},
                                                           {"SPARSEWIRE_TOKEN", "hush"},
                                                           {"SPARSEWIRE_CLEARTEXT_TOKEN", "1"}};
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  const ClientOptions given =
      Must(Parse("--ca mine ls --cert cert --server-name name --token-file file")).client;
  EXPECT_EQ(given.tls, (ClientTls{"mine", "name", "cert", "key"}));
  EXPECT_EQ(given.token_file, "file");
  EXPECT_EQ(given.token, "");
  EXPECT_TRUE(given.cleartext_token);
  EXPECT_EQ(Must(Parse("ls")).client.token, "hush");
  EXPECT_EQ(Must(Parse("ls --server 127.0.0.1:50051")).client.token, "hush");
  const ClientOptions elsewhere = Must(Parse("ls --server 127.0.0.1:2")).client;
  EXPECT_EQ(elsewhere.token, "");
  EXPECT_EQ(elsewhere.tls, std::nullopt);
  EXPECT_FALSE(elsewhere.cleartext_token);
  setenv("SPARSEWIRE_SERVER", "127.0.0.1:1", 1);
  EXPECT_EQ(Must(Parse("ls --server 127.0.0.1:50051")).client.token, "");
  EXPECT_EQ(Must(Parse("ls --server 127.0.0.1:1")).client.token, "hush");
  EXPECT_EQ(Must(Parse("ls --server 127.0.0.1:2")).client.token, "");
  unsetenv("SPARSEWIRE_SERVER");
  EXPECT_THAT(*Must(Parse("ls --help")).help, AllOf(HasSubstr("--ca"), Not(HasSubstr("hush"))));
  setenv("SPARSEWIRE_CLEARTEXT_TOKEN", "perhaps", 1);
  EXPECT_THAT(Parse("ls").status().ToString(), HasSubstr("CLEARTEXT_TOKEN must be true or false"));
  for (const auto& [name, value] : variables) unsetenv(name);
}

TEST(CommandLine, RefusesATokenWithoutPrintingIt) {
  for (const char* line : {"ls --token hush", "--token=hush info"}) {
    EXPECT_THAT(Parse(line).status().ToString(),
                AllOf(HasSubstr("--token-file"), Not(HasSubstr("hush"))));
  }
}

TEST(CommandLine, FailsOverUnlessToldNotToOrCountingFailures) {
  EXPECT_TRUE(Must(Parse("ls")).client.failover);
  EXPECT_FALSE(Must(Parse("--no-failover ls")).client.failover);
  EXPECT_FALSE(Must(Parse("load web")).client.failover);
  EXPECT_TRUE(Must(Parse("load web --failover")).client.failover);
  EXPECT_TRUE(Must(Parse("--failover load web")).client.failover);
}

TEST(CommandLine, GivesHealthAShortTimeoutAndPrefersAFlagToAVariable) {
  EXPECT_EQ(Must(Parse("health")).client.timeout, absl::Seconds(2));
  EXPECT_EQ(Must(Parse("--timeout 9s health")).client.timeout, absl::Seconds(9));
  setenv("SPARSEWIRE_HTTP", "a:1", 1);
  EXPECT_EQ(ParseAs<HealthArguments>("health").http, "a:1");
  EXPECT_EQ(ParseAs<HealthArguments>("health --http b:2").http, "b:2");
  EXPECT_EQ(ParseAs<HealthArguments>("--server c:3 health").http, "");
  unsetenv("SPARSEWIRE_HTTP");
  EXPECT_THAT(Parse("health --http b:2 --server c:3").status().ToString(), HasSubstr("not both"));
}

TEST(CommandLine, HasHelpWithAValidExampleForEachCommand) {
  for (const std::string command :
       {"put", "get", "convert", "ls", "describe", "spy", "promote", "rm", "multiply", "conv2d",
        "topk", "solve", "pagerank", "load", "info", "health"}) {
    EXPECT_THAT(Must(Parse("--help")).help.value_or(""), HasSubstr("  " + command + " "));
    const std::pair<std::string, std::string> help = absl::StrSplit(
        Must(Parse(command + " --help")).help.value_or(""), "Example:\n  sparsewire ");
    EXPECT_THAT(help.second, testing::StartsWith(command));
    EXPECT_OK(Parse(help.second));
  }
}

TEST(CommandLine, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a command is required"},
      {"frobnicate web x.npy", R"("frobnicate" is not a command)"},
      {"multiply web x.npy --tranpose yes", R"("--tranpose" was not expected)"},
      {"topk items q.npz -k 0", "from 1 to"},
      {"pagerank web --stage", "--stage requires --store-as"},
      {"solve K b.npy --if-generation 3", "--if-generation requires --store-as"},
      {"pagerank web --store-as r -k 3", "excludes"},
      {"multiply web x.npy --c c.npy", "--c requires --beta"},
      {"topk items q.npz --min-score nan", "is not a number"},
      {"topk items q.npz -o h.npz --store-as h", "excludes"},
      {"solve K b --method gmres", "is not one of cg|bicgstab"},
      {"pagerank web --damping 1.5", "is not a number from 0 to 1"},
      {"topk items", "one of QUERIES and --query is required"},
      {"topk items q.npz --query a", "one of QUERIES and --query is required"},
      {"topk items --query a --weights 1,2", "--weights has 2, but needs 1"},
      {"pagerank web --seed a --weights 1,", "is not of the form 2,0.5"},
      {"put web a.csv --table --shape 2x2", "excludes"},
      {"put web a.csv --header maybe", "is not yes or no"},
      {"put web a.csv --separator colon", "is not tab, space, comma, semicolon or bar"},
      {"put web a.csv --labels a --row-labels b", "excludes"},
      {"pagerank web --seed 3 --seeds s.npy", "excludes"},
      {"put web", "FILE is required (see sparsewire put --help)"},
      {"put web a.mtx --dtype f8", "\"f8\" is not one of f32|f64|"},
      {"put web a.csv --first-index 2", "from 0 to 1"},
      {"convert a.mtx b.npz --block-shape 4", "\"4\" is not of the form 4x4"},
      {"convert a.mtx b.npz --block-shape 0x4", "--block-shape"},
      {"convert a.mtx b.npz --block-shape 2x2x2", "--block-shape"},
      {"spy web -o a.png --size 2049", "from 1 to 2048"},
      {"multiply web x.npy --transpose --adjoint", "excludes"},
      {"multiply web x.npy -o y.npy --store-as y", "excludes"},
      {"rm web --if-generation 99999999999999999999", "--if-generation"},
      {"rm web extra", "extra"},
      {"get web", "--output is required"},
      {"multiply web x.npy --beta 2", "--beta requires --c"},
      {"multiply web x.npy --activation swish", "one of relu|relu_sq|gelu"},
      {"multiply web x.npy --gate glu --activation relu", "excludes"},
      {"multiply web x.npy --pairing concatenated", "--pairing requires --gate"},
      {"multiply web x.npy --alpha two", "--alpha"},
      {"load web --concurrency 0", "\"0\" is not a whole number from 1 to 10000"},
      {"load web --duration soon", "\"soon\" is not a duration"},
  };
  for (const auto& [line, fault] : cases) {
    EXPECT_THAT(std::string(Parse(line).status().message()), HasSubstr(fault)) << line;
  }
}

TEST(Typography, SetsNumbersToThreeFiguresInAFittingUnit) {
  EXPECT_EQ(CountText(999), "999");
  EXPECT_EQ(CountText(-123456), "-123,456");
  EXPECT_EQ(CountText(1234567), "1,234,567");
  EXPECT_EQ(BytesText(12), "12 B");
  EXPECT_EQ(BytesText(1536 * kKiB), "1.50 MiB");
  EXPECT_EQ(DurationText(absl::Nanoseconds(240)), "240 ns");
  EXPECT_EQ(DurationText(absl::Nanoseconds(1440)), "1.44 us");
  EXPECT_EQ(DurationText(absl::Microseconds(999.7)), "1.00 ms");
  EXPECT_EQ(DurationText(absl::Milliseconds(12.34)), "12.3 ms");
  EXPECT_EQ(DurationText(absl::Hours(1)), "3600 s");
  EXPECT_EQ(PercentText(1, 8), "12.5%");
  EXPECT_EQ(PercentText(0, 0), "0%");
}

TEST(Typography, ReadsOnlyPositiveFiniteDurations) {
  EXPECT_EQ(ParseDuration("1m30s"), absl::Seconds(90));
  EXPECT_EQ(ParseDuration("0.5"), absl::Milliseconds(500));
  for (const char* text : {"", "0", "-1s", "inf", "nan", "1e300", "10 s"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(Typography, ReadsRealAndComplexNumbers) {
  using Number = std::complex<double>;
  EXPECT_EQ(ParseComplex("-1.5"), Number(-1.5, 0));
  EXPECT_EQ(ParseComplex("-2j"), Number(0, -2));
  EXPECT_EQ(ParseComplex("-1e+1-5e-1i"), Number(-10, -0.5));
  for (const char* text : {"", "i", "1+2", "2i+1", "1+-2i", "1,2"}) {
    EXPECT_EQ(ParseComplex(text), std::nullopt) << text;
  }
}

TEST(Typography, AlignsATableAndKeepsEachRowOnItsLine) {
  EXPECT_EQ(TableText({{"a", "1", "x\n\x1By"}, {"bcd", "234"}}, "lrl"),
            "a      1  x\\x0a\\x1by\nbcd  234\n");
}

using C64 = Complex<float>;

TEST(ComplexParts, BecomeNeighbouringColumnsWhateverTheLayout) {
  const Dense by_columns =
      Must(Dense::From({.shape = {2, 2},
                        .strides = {1, 2},
                        .values = Elements::Own<C64>({{1, 2}, {5, 6}, {3, 4}, {7, 8}})}));
  const Array parts = SplitParts(by_columns);
  EXPECT_EQ(ToRows(Must(Dense::From(parts)).view()), Rows({{1, 2, 3, 4}, {5, 6, 7, 8}}));
  EXPECT_EQ(Must(JoinParts(parts, false)).view().At<C64>(1, 0), C64(5, 6));
}

TEST(RepeatedCheck, PassesEveryRightAnswerAndNeverRemembersAWrongOne) {
  const std::vector<double> x = {1, 10};
  RepeatedCheck check(ProductCheck(Sparse({{1, 2}, {0, 3}}), x));
  const std::vector<double> exact = {21, 30};
  const std::vector<double> rounded = {std::nextafter(21.0, 22.0), 30};
  const std::vector<double> wrong = {21, 31};
  for (const std::vector<double>& right : {exact, exact, rounded, exact}) {
    EXPECT_TRUE(absl::IsDataLoss(check.Verify(wrong)));
    EXPECT_TRUE(absl::IsDataLoss(check.Verify(wrong)));
    EXPECT_OK(check.Verify(right));
  }
}

VersionInfo Version(char digit) {
  return {.version = std::string(64, digit),
          .dtype = DType::kF32,
          .shape = {1000, 2000},
          .rows = 1000,
          .columns = 2000,
          .entries = 5000,
          .stored_bytes = 44'004};
}

NameInfo Web() { return {"web", 7, Version('a').version, {Version('a'), Version('b')}}; }

TEST(Reports, SayHowToServeAStagedVersion) {
  EXPECT_EQ(ToText(Stored{Web(), Version('a')}),
            "Stored web@aaaaaaaaaaaa: 1,000 x 2,000 f32, 5,000 entries\n");
  EXPECT_THAT(ToText(Stored{Web(), Version('b')}),
              HasSubstr("sparsewire promote web@bbbbbbbbbbbb"));
  EXPECT_THAT(ToJson(Stored{Web(), Version('b')}), HasSubstr(R"("generation":7,"staged":true)"));
}

TEST(Reports, ListTheCurrentVersionOrElseTheNewestStaged) {
  const Listing names = {Web(), {"next", 1, "", {Version('c'), Version('d')}}};
  EXPECT_THAT(ToText(names), AllOf(ContainsRegex("web +a{12} +1,000 x 2,000 +f32 +5,000 +43.0 KiB"),
                                   ContainsRegex("next .staged. +d{12}")));
  EXPECT_THAT(ToJson(names), HasSubstr(R"("name":"next","generation":1,"current":null)"));
  EXPECT_EQ(ToJson(Listing{}), "[]\n");
}

TEST(Reports, DescribeTheDensityThePlansAndTheCurrentVersion) {
  const std::vector<PlanInfo> plans = {
      {.op = Op::kTranspose,
       .kernel = "merge",
       .bytes = 30'000,
       .variant = 2,
       .min_width = 5,
       .max_width = 8,
       .timed_width = 8,
       .candidates = {{"huge", 0, absl::Microseconds(50), 90'000},
                      {"merge", 2, absl::Microseconds(100), 30'000},
                      {"plain", 0, absl::Microseconds(250), 44'000},
                      {.kernel = "tiles", .failure = "no\nroom"}}},
      {.kernel = "plain",
       .bytes = 44'000,
       .min_width = 65,
       .max_width = kMaxExtent,
       .pending = true},
      {.kernel = "steady", .bytes = 40'000, .deterministic = true}};
  const Description description = {Web(), Version('b'), kMiB, plans};
  EXPECT_THAT(ToText(description),
              AllOf(ContainsRegex("density +0.25%"), ContainsRegex("current +a{12}"),
                    ContainsRegex("A.T x +5-8 +merge/2 +6.00 +100 us +serves; timed at width 8\n"
                                  " +huge +18.00 +50.* us +faster, but not in memory\n"
                                  " +plain +8.80 +250 us +2.50x as long\n"
                                  " +tiles +failed: no.x0aroom\n"),
                    ContainsRegex("A x +65[+] +plain +8.80 +serves; tuning"),
                    ContainsRegex("A x +any +steady +8.00 +serves deterministic calls")));
  EXPECT_THAT(
      ToJson(description),
      AllOf(HasSubstr(R"({"op":"transpose","kernel":"merge","bytes":30000,"bytes_per_entry":6.0,)"),
            HasSubstr(R"({"kernel":"plain","variant":0,"seconds":0.00025,"bytes":44000})"),
            HasSubstr(R"("pending":true)")));
}

TEST(Reports, DescribeTheStructureInWordsAndAPicture) {
  const CanonicalCsr matrix = Sparse({{0, 2, 0}, {-2, 0, 0}, {0, 0, 0}});
  const Description description = {
      .name = Web(),
      .version = {.shape = {3, 3}, .rows = 3, .columns = 3, .entries = 2},
      .structure = Must(StructureOf(matrix, kSmallPicture))};
  EXPECT_THAT(ToText(description), AllOf(ContainsRegex("row lengths +0 to 1, median 1, mean 0.7"),
                                         ContainsRegex("empty rows +1 .33.3%."),
                                         ContainsRegex("symmetry +skew-symmetric"),
                                         HasSubstr("│  ██  │\n  │██    │\n  │      │\n")));
  EXPECT_THAT(ToJson(description),
              HasSubstr(R"("symmetry":"skew_symmetric","picture":{"rows":3,)"));
}

TEST(Reports, CallUnknownWhatOnlyALaterServerKnows) {
  const VersionInfo later = {.format = std::nullopt,
                             .dtype = std::nullopt,
                             .shape = {1, 1},
                             .rows = 1,
                             .columns = 1,
                             .row_labels = std::nullopt};
  const Description description = {.name = {.name = "web", .versions = {later}},
                                   .version = later,
                                   .plans = {{.op = std::nullopt, .kernel = "new"}},
                                   .structure = Structure{.picture = {1, 1, {0}}}};
  for (const std::string key : {"format", "dtype", "row_labels", "op", "symmetry"}) {
    EXPECT_THAT(ToJson(description), HasSubstr('"' + key + R"(":"unknown")"));
  }
  EXPECT_THAT(ToText(description),
              AllOf(ContainsRegex("dtype +unknown"), ContainsRegex("labels +unknown rows"),
                    ContainsRegex("symmetry +unknown"), ContainsRegex("unknown +0 +new")));
  EXPECT_THAT(ToText(Listing{description.name}), ContainsRegex("1 x 1 +unknown"));
  EXPECT_THAT(ToText(ServerInfo{.access = {.role = std::nullopt}}), ContainsRegex("role +unknown"));
}

TEST(Reports, ShowComplexNumbersIntegersAndBatches) {
  const auto product = [](Elements values, std::optional<int64_t> batch) {
    return Multiplied{
        "web", {}, Must(Dense::From({.shape = {1}, .values = std::move(values), .batch = batch}))};
  };
  const Multiplied complex = product(Elements::Own<C64>({{1, -2}, {3, 4}}), 2);
  EXPECT_THAT(ToText(complex), HasSubstr("Item 0:\n  1-2i\n"));
  EXPECT_THAT(ToJson(complex), HasSubstr(R"("batch":2,"values":[[[1.0,-2.0]],[[3.0,4.0]]])"));
  const Multiplied whole = product(Elements::Own<int32_t>({123456789}), std::nullopt);
  EXPECT_THAT(ToText(whole), HasSubstr(" 123456789\n"));
  EXPECT_THAT(ToJson(whole), HasSubstr(R"("values":[123456789])"));
}

TEST(Reports, PreviewACornerOfAProductButGiveScriptsAllOfIt) {
  Rows rows(12, std::vector<double>(7, 1));
  rows[0][0] = 0.25;
  rows[11][6] = -INFINITY;
  const Multiplied product = {"web", {}, DenseOf(rows)};
  EXPECT_THAT(ToText(product),
              AllOf(HasSubstr("0.25  1  1  1  1  1  ...\n"), Not(HasSubstr("inf"))));
  EXPECT_THAT(ToJson(product),
              AllOf(HasSubstr(R"("values":[[0.25,1.0,)"), HasSubstr(R"(1.0,"-Infinity"]]})")));
}

TEST(Reports, KeepAnyPathAsText) {
  const Saved saved = {"web", Version('a').version, {"a\n\xFF.mtx", {.shape = {1, 1}}}};
  EXPECT_THAT(ToText(saved), HasSubstr("\"a\\n"));
  EXPECT_THAT(ToJson(saved), HasSubstr(R"("a\n\ufffd.mtx")"));
}

TEST(Reports, ShowAServersLimitsAndTheCallersAccess) {
  const ServerInfo server = {.idle_timeout = absl::Seconds(30),
                             .access = {"ann", AccessInfo::Role::kWrite, {"a.", "b"}}};
  EXPECT_THAT(ToText(server), AllOf(ContainsRegex("ann\nrole +write\nnames +a[.][*] b[*]\n"),
                                    ContainsRegex("largest store +the disk")));
  EXPECT_THAT(
      ToJson(server),
      AllOf(HasSubstr(R"("idle_seconds":30.0)"),
            HasSubstr(R"("access":{"principal":"ann","role":"write","prefixes":["a.","b"]})")));
  EXPECT_THAT(ToJson(ServerInfo()), HasSubstr(R"("principal":null,"role":"admin")"));
}

TEST(Reports, SumUpALoad) {
  LoadReport report = {.name = "web", .version = Version('a')};
  EXPECT_THAT(ToText(report), HasSubstr("0 right, 0 wrong, 0 failed"));
  EXPECT_THAT(ToText(report), Not(HasSubstr("overload")));
  report.refusals = 1200;
  EXPECT_THAT(ToText(report), ContainsRegex("overload +1,200 refusals"));
  EXPECT_THAT(ToJson(report), HasSubstr(R"("refusals":1200)"));
  report.loop.elapsed = absl::Milliseconds(2);
  for (const int64_t batch_size : {1, 3, 4, 4}) {
    report.loop.latencies.Add(absl::Milliseconds(1));
    report.service.Add({.kernel = batch_size == 1 ? "spmv" : "spmm",
                        .batch_size = batch_size,
                        .queue_time = absl::Microseconds(10 * batch_size)});
  }
  EXPECT_THAT(ToText(report),
              AllOf(HasSubstr("2,000 calls/s"), HasSubstr("p99 1.00 ms"),
                    HasSubstr("spmm (75.0%), spmv (25.0%)"), ContainsRegex("queue time +30.0 us"),
                    ContainsRegex("3-4 +75.0% +#{23}\n")));
  EXPECT_THAT(ToJson(report),
              HasSubstr(R"("mean_batch_size":3.0,"calls_by_batch_size":{"1":1,"3":1,"4":2})"));
}

}  // namespace
}  // namespace sparsewire::cli
