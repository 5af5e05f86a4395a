// Solve and PageRank, through the C++ SDK and the command line.

#include <complex>
#include <filesystem>
#include <numeric>

#include "tests/e2e/cli.h"
#include "tests/e2e/products.h"

namespace sparsewire {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

auto AreNear(const Vector& numbers, double bound = 1e-7) {
  return testing::Pointwise(testing::DoubleNear(bound), numbers);
}

auto HaveConverged(int count) {
  return AllOf(SizeIs(count), Each(Field(&Convergence::stop, Stop::kConverged)));
}

class Iterations : public CliTest {
 protected:
  // Each takes (1, 2, 3) to b_: the first as it is, and the second transposed.
  const Matrix definite_ =
      Must(client_.Put("K", Sparse({{4, 1, 0}, {1, 3, 1}, {0, 1, 2}}).array()));
  const Matrix skewed_ = Must(client_.Put("S", Sparse({{6, 2, 0}, {0, 4, 1}, {0, 0, 2}}).array()));
  const Vector b_ = {6, 10, 8};
  const std::string b_file_ = Save("b.npy", Column(b_, DType::kF32).array());

  // 0 and 2 lead to 1, which leads nowhere. With a damping of 1/2 the scores are 1/4, 1/2 and 1/4,
  // and from the seed 2 they are 0, 1/3 and 2/3.
  const Matrix web_ = Must(client_.Put("web", Coo(3, 3, {{0, 1, 1}, {2, 1, 5}})));
};

TEST_F(Iterations, SolveIntoViewsOfAnyLayoutAndStartFromAGuess) {
  const Dense b = DenseOf({{6, 4}, {10, 1}, {8, 0}});
  const Answer x(Layout::ColumnMajor(3, 2), DType::kF64);
  const IterationInfo first = Must(definite_.Solve(b.view(), x.view()));
  EXPECT_THAT(x.numbers(), AreNear({1, 2, 3, 1, 0, 0}));
  EXPECT_THAT(first.convergence, HaveConverged(2));
  EXPECT_EQ(first.info.version, definite_.version());
  EXPECT_THAT(Must(definite_.Solve(b.view(), x.view(), {.x0 = x.view()})).convergence,
              Each(Field(&Convergence::iterations, 0)));

  Vector y(3);
  EXPECT_OK(skewed_.Solve(b_, y,
                          {.op = Op::kTranspose,
                           .method = SolveMethod::kBicgstab,
                           .preconditioner = Preconditioner::kJacobi}));
  EXPECT_THAT(y, AreNear({1, 2, 3}));
}

TEST_F(Iterations, GiveAndStoreNothingThatHasNotConvergedUnlessItIsAccepted) {
  const auto unconverged =
      Fails(reason::kNotConverged, "after 1 iteration; set accept_unconverged");
  Vector x(3, 7);
  EXPECT_THAT(definite_.Solve(b_, x, {.max_iterations = 1}), unconverged);
  EXPECT_THAT(x, Each(7));
  LinearSystem system = {definite_, DenseView(b_)};
  system.settings.max_iterations = 1;
  RandomWalk walk = {.a = web_, .settings = {.max_iterations = 1}};
  EXPECT_THAT(client_.SolveInto("x", system), unconverged);
  EXPECT_THAT(client_.PageRank(walk), unconverged);
  EXPECT_THAT(client_.PageRankInto("x", walk), unconverged);
  EXPECT_THAT(Must(client_.List("x")), SizeIs(0));

  system.accept_unconverged = walk.accept_unconverged = true;
  const StoredIteration stored = Must(client_.SolveInto("x", system));
  EXPECT_EQ(stored.convergence.at(0).stop, Stop::kMaxIterations);
  EXPECT_THAT(ToDoubles(Must(stored.matrix.Get()).values),
              AreNear(ToDoubles(Must(client_.Solve(system)).x.values)));
  EXPECT_EQ(Must(client_.PageRankInto("x", walk)).convergence.at(0).iterations, 1);
}

TEST_F(Iterations, RankAllNodesOrTheBestFromSeeds) {
  const PageRankResult all = Must(web_.PageRank({.damping = 0.5}));
  EXPECT_THAT(ToDoubles(all.scores.values), AreNear({0.25, 0.5, 0.25}));
  EXPECT_FALSE(all.ids);
  const PageRankResult best =
      Must(web_.PageRank({.seeds = std::vector<Seed>{{2}}, .damping = 0.5, .k = 2}));
  EXPECT_THAT(best.scores.shape, ElementsAre(2));
  EXPECT_THAT(ToDoubles(best.scores.values), AreNear({2.0 / 3, 1.0 / 3}));
  EXPECT_THAT(ToDoubles(best.ids.value().values), ElementsAre(2, 1));

  const PageRankResult sets = Must(client_.PageRank(
      {.a = web_, .seeds = Coo(2, 3, {{0, 2, 1}, {1, 0, 9}}), .settings = {.k = 1}}));
  EXPECT_THAT(ToDoubles(sets.ids.value().values), ElementsAre(2, 0));
  EXPECT_THAT(sets.convergence, HaveConverged(2));
}

TEST_F(Iterations, RefuseAFaultAndNameIt) {
  Vector x(2);
  std::vector<float> floats(3);
  EXPECT_THAT(definite_.Solve(b_, x), Fails(reason::kShapeMismatch, "x is 2 x 1 f64, but b is 3"));
  EXPECT_THAT(definite_.Solve(b_, floats), Fails(reason::kDTypeMismatch, "x is 3 x 1 f32"));
  EXPECT_THAT(definite_.Solve(x, x), Fails(reason::kShapeMismatch, "b "));
  EXPECT_THAT(definite_.Solve(x, x, {.rtol = -1}), Fails(reason::kInvalidField, "rtol is -1"));
  EXPECT_THAT(client_.Solve({definite_, Diagonal({1, 2, 3})}),
              Fails(reason::kInvalidField, "b.format is"));
  EXPECT_THAT(web_.PageRank({.seeds = std::vector<Seed>()}),
              Fails(reason::kInvalidField, "add up to 0"));
  EXPECT_THAT(web_.PageRank({.seeds = std::vector<Seed>{{3}}}),
              Fails(reason::kIndexOutOfRange, "has 3 nodes"));
  EXPECT_THAT(web_.PageRank({.seeds = std::vector<Seed>{{1, -2}}}),
              Fails(reason::kInvalidField, "seed 1 is -2"));
  EXPECT_THAT(web_.PageRank({.k = 0}), Fails(reason::kInvalidField, "k is 0"));
  EXPECT_THAT(client_.PageRankInto("x", {.a = web_, .settings = {.k = 1}}),
              Fails(reason::kInvalidField, "k"));
}

TEST_F(Iterations, TakeAsManyColumnsAndSetsAsTheLimitSays) {
  constexpr int kMost = 65'536;
  const auto ones = [](int64_t rows, int64_t columns) {
    return Array{.shape = {rows, columns}, .values = Elements::Own(Vector(rows * columns, 1))};
  };
  const LinearSystem system = {definite_, ones(3, kMost)};
  EXPECT_THAT(Must(client_.Solve(system)).convergence, HaveConverged(kMost));
  EXPECT_THAT(Must(client_.SolveInto("x", system)).convergence, HaveConverged(kMost));
  const RandomWalk walk = {.a = web_, .seeds = ones(kMost, 3)};
  EXPECT_THAT(Must(client_.PageRank(walk)).convergence, HaveConverged(kMost));
  EXPECT_THAT(Run({"solve", "K", Save("wide.npy", ones(3, kMost)), "-o", Path("x.npy")}).err, "");

  EXPECT_THAT(client_.Solve({definite_, ones(3, kMost + 1)}),
              Fails(reason::kTooLarge, "at most 65536 columns"));
  EXPECT_THAT(client_.PageRank({.a = web_, .seeds = ones(kMost + 1, 3)}),
              Fails(reason::kTooLarge, "at most 65536 sets"));
}

TEST_F(Iterations, GoInRunsWhereAReplyCannotTellHowAllConverged) {
  const Server small(Flags{{"--max-message-bytes", "65536"}});
  const Client client = small.Connect();
  Array graph = Diagonal({2, 2});
  graph.row_labels = graph.column_labels = Labels::OfTexts({"ann", "bob"});
  const Matrix a = Must(client.Put("a", graph));
  constexpr int64_t kMost = 2804;
  for (const int64_t count : {kMost, kMost + 1, 2 * kMost + 7}) {
    SCOPED_TRACE(count);
    Vector numbers(2 * count);
    std::iota(numbers.begin(), numbers.end(), 1);
    Vector halves = numbers;
    for (double& each : halves) each /= 2;
    LinearSystem system = {a, Array{.shape = {2, count}, .values = Elements::Borrow(numbers)}};
    const SolveResult solved = Must(client.Solve(system));
    EXPECT_THAT(ToDoubles(solved.x.values), AreNear(halves));
    EXPECT_THAT(solved.convergence, HaveConverged(count));
    EXPECT_EQ(solved.info.version, a.version());
    EXPECT_EQ(ReasonOf(client.SolveInto("x", system).status()), count == kMost ? "" : "TOO_LARGE");

    halves.back() = 0;
    system.x0 = Array{.shape = {2, count}, .values = Elements::Borrow(halves)};
    system.settings.max_iterations = 0;
    EXPECT_THAT(client.Solve(system),
                Fails(reason::kNotConverged, absl::StrCat("side ", count - 1, " ")));

    RandomWalk walk = {.a = graph,
                       .seeds = Array{.shape = {count, 2}, .values = Elements::Borrow(numbers)}};
    EXPECT_EQ(ReasonOf(client.PageRankInto("x", walk).status()), count == kMost ? "" : "TOO_LARGE");
    for (const std::optional<int64_t> k : {std::optional<int64_t>(), {1}}) {
      walk.settings.k = k;
      const PageRankResult expected = Must(client_.PageRank(walk));
      const PageRankResult result = Must(client.PageRank(walk));
      EXPECT_THAT(ToDoubles(result.scores.values), AreNear(ToDoubles(expected.scores.values)));
      EXPECT_EQ(Dump(result.ids.value_or(Array())), Dump(expected.ids.value_or(Array())));
      EXPECT_TRUE(result.labels == expected.labels);
      EXPECT_THAT(result.convergence, HaveConverged(count));
    }
  }
  EXPECT_THAT(Must(client.List("tmp-")), SizeIs(0));
}

TEST_F(Iterations, GoByNameWhereAMessageIsTooSmall) {
  constexpr int64_t kRows = 10'000;
  const Server small(Flags{{"--max-message-bytes", "65536"}});
  const Client client = small.Connect();

  LinearSystem system = {Diagonal(Vector(kRows, 2)), Column(Vector(kRows, 6), DType::kF64).array()};
  const SolveResult solved = Must(client.Solve(system));
  EXPECT_THAT(ToDoubles(solved.x.values), AreNear(Vector(kRows, 3)));
  EXPECT_THAT(solved.convergence, HaveConverged(1));
  EXPECT_EQ(solved.info.version, "");
  system.settings.max_iterations = 0;
  EXPECT_THAT(client.Solve(system), Fails(reason::kNotConverged, "set accept_unconverged"));

  // Every node leads to itself, so the scores are the seeds, and nearly all of them tie.
  RandomWalk walk = {.a = system.a, .seeds = Coo(2, kRows, {{0, 7, 1}, {0, 9, 3}, {1, 5, 1}})};
  for (const std::optional<int64_t> k : {std::optional<int64_t>(), {3}, {kRows - 1}}) {
    walk.settings.k = k;
    const PageRankResult expected = Must(client_.PageRank(walk));
    const PageRankResult result = Must(client.PageRank(walk));
    EXPECT_EQ(result.scores.shape, expected.scores.shape);
    EXPECT_THAT(ToDoubles(result.scores.values), AreNear(ToDoubles(expected.scores.values)));
    EXPECT_EQ(Dump(result.ids.value_or(Array())), Dump(expected.ids.value_or(Array())));
    EXPECT_THAT(result.convergence, HaveConverged(2));
  }
  EXPECT_THAT(Must(client.List()), SizeIs(0));
}

using CliSolve = Iterations;

TEST_F(CliSolve, CastsBAndPrintsWritesOrStoresX) {
  const Json report = Report({"solve", "K", b_file_});
  EXPECT_THAT(report["values"].get<Vector>(), AreNear({1, 2, 3}));
  EXPECT_EQ(report["dtype"], "f64");
  EXPECT_EQ(report["convergence"][0]["stop"], "converged");
  EXPECT_THAT(Run({"solve", "K", b_file_, "-o", Path("x.npy")}).out,
              HasSubstr("Converged after 3 iterations, with a residual of"));
  EXPECT_EQ(Report({"solve", "K", b_file_, "--x0", Path("x.npy")})["convergence"][0]["iterations"],
            0);

  const Json stored = Report({"solve", "S", b_file_, "--transpose", "--method", "bicgstab",
                              "--preconditioner", "jacobi", "--store-as", "x"});
  EXPECT_EQ(stored["stored"]["name"], "x");
  EXPECT_THAT(ToDoubles(Must(Must(client_.Open("x")).Get()).values), AreNear({1, 2, 3}));

  ASSERT_OK(client_.Put("half", Diagonal({1, 2, 4}, DType::kF16)));
  EXPECT_EQ(Report({"solve", "half", "stored:x"})["dtype"], "f32");
  ASSERT_OK(client_.Put("bytes", Diagonal({1, 2, 4}, DType::kI8)));
  ExpectFailure({"solve", "bytes", b_file_}, "\"bytes\" is i8, but a solve needs a float type");
}

TEST_F(CliSolve, GivesAComplexXForAComplexBWithTheResidualOfTheWhole) {
  using Number = std::complex<double>;
  const std::vector<Number> b = {{6, 4}, {10, 1}, {8, 0}};
  const std::string file = Save("complex.npy", {.shape = {3}, .values = Elements::Borrow(b)});
  const Json report = Report({"solve", "K", file});
  EXPECT_EQ(report["dtype"], "c128");
  EXPECT_THAT(report["values"][0].get<Vector>(), AreNear({1, 1}));
  EXPECT_EQ(report["convergence"].size(), 1);

  // The guess is right in its real part, and leaves all of the imaginary one.
  const std::string x0 = Save("x0.npy", Column({1, 2, 3}, DType::kF64).array());
  const Json guess = Report({"solve", "K", file, "--x0", x0, "--max-iterations", "0",
                             "--accept-unconverged"})["convergence"][0];
  EXPECT_EQ(guess["stop"], "max_iterations");
  EXPECT_NEAR(guess["residual"].get<double>(), std::sqrt(17.0 / 217), 1e-12);
}

TEST_F(CliSolve, FailsWithAWayOnAndWritesNothingUnlessToldToAccept) {
  Words words = {"solve", "S", b_file_, "--max-iterations", "2", "-o", Path("x.npy")};
  ExpectFailure(words, "try --preconditioner jacobi or --method bicgstab (if the matrix is not");
  EXPECT_FALSE(std::filesystem::exists(Path("x.npy")));
  EXPECT_THAT(Run({"solve", "S", b_file_, "--max-iterations", "2", "--store-as", "x"}).err,
              AllOf(HasSubstr("--accept-unconverged"), Not(HasSubstr("_unconverged"))));
  EXPECT_THAT(Must(client_.List("x")), SizeIs(0));
  words.emplace_back("--accept-unconverged");
  EXPECT_THAT(Run(words).out, HasSubstr("did not converge: it reached max_iterations"));
  EXPECT_TRUE(std::filesystem::exists(Path("x.npy")));
}

using CliPageRank = Iterations;

TEST_F(CliPageRank, PrintsTheBestAndWritesAll) {
  EXPECT_THAT(
      Run({"pagerank", "web", "--damping", "0.5", "--tolerance", "1e-12"}).out,
      ContainsRegex("RANK +NODE +SCORE\n +1 +1 +0.5\n +2 +0 +0.25\n +3 +2 +0.25\nConverged"));
  const Json both = Report({"pagerank", "web", "--damping", "0.5", "-k", "2", "-o", Path("r.npy")});
  EXPECT_EQ(both["ids"], Json({1, 0}));
  EXPECT_THAT(ToDoubles(Must(ReadArray(Path("r.npy"))).values), AreNear({0.25, 0.5, 0.25}));
  EXPECT_FALSE(Report({"pagerank", "web", "-o", Path("r.npy")}).contains("ids"));
  EXPECT_EQ(Report({"pagerank", "web", "--transpose", "-k", "1"})["ids"][0], 2);
}

TEST_F(CliPageRank, TakesSeedsAsWordsOrInAFileOfAnyFormat) {
  const auto scores = [&](Words words) {
    words.insert(words.begin(), {"pagerank", "web", "--damping", "0"});
    return Report(words)["scores"];
  };
  EXPECT_EQ(scores({"--seed", "0", "--seed", "2", "--weights", "1,3"}), Json({0.75, 0.25, 0}));
  ExpectFailure({"pagerank", "web", "--seed", "2:3"}, "is not a number");
  ExpectFailure({"pagerank", "web", "--seed", "ann"}, "have no labels");
  EXPECT_EQ(scores({"--seeds", Save("s.mtx", Column({1, 0, 3}, DType::kF64).array())}),
            Json({0.75, 0.25, 0}));
  const std::string sets = Save("s.npz", Coo(2, 3, {{0, 2, 1}, {1, 0, 9}}));
  EXPECT_EQ(Report({"pagerank", "web", "--seeds", sets, "-k", "1"})["ids"],
            Json::parse("[[2], [0]]"));
  Report({"put", "sets", sets});
  EXPECT_THAT(Run({"pagerank", "web", "--seeds", "stored:sets", "-k", "1"}).out,
              ContainsRegex("SET +RANK +NODE +SCORE\n +0 +1 +2 .*\n +1 +1 +0 .*\nAll 2 converged"));
}

TEST_F(CliPageRank, StoresEveryScoreAsAVector) {
  const Json report = Report({"pagerank", "web", "--damping", "0", "--seed", "0", "--seed", "2",
                              "--weights", "1,3", "--store-as", "ranks"});
  EXPECT_EQ(report["converged"], true);
  EXPECT_EQ(report["stored"]["shape"], Json({3}));
  EXPECT_THAT(ToDoubles(Must(Must(client_.Open("ranks")).Get()).values), AreNear({0.25, 0, 0.75}));
  EXPECT_THAT(Run({"pagerank", "web", "--store-as", "ranks"}).out, HasSubstr("Stored ranks@"));
}

TEST_F(CliPageRank, FailsWithAWayOnAndWritesNothingUnlessToldToAccept) {
  Words words = {"pagerank", "web", "--max-iterations", "1", "-o", Path("r.npy")};
  ExpectFailure(words, "after 1 iteration; try a higher --max-iterations");
  EXPECT_FALSE(std::filesystem::exists(Path("r.npy")));
  words.emplace_back("--accept-unconverged");
  EXPECT_EQ(Report(words)["converged"], false);
  EXPECT_TRUE(std::filesystem::exists(Path("r.npy")));
}

}  // namespace
}  // namespace sparsewire
