// The benchmark must not flatter the kernels, nor let a wrong one pass.

#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "core/io/file.h"
#include "kernels/backends.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/bench/kernels/chart.h"
#include "tests/bench/kernels/json.h"
#include "tests/bench/kernels/markdown.h"
#include "tests/bench/kernels/measure.h"
#include "tests/e2e/process.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::bench {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Pattern PatternOf(const CanonicalCsr& a) { return Must(Pattern::Of(a.array())); }

TEST(Pattern, IsRepeatedAlongTheDiagonalUpToTheFirstLimit) {
  const Pattern once = PatternOf(Sparse({{1, 0, 1}, {0, 0, 0}}));
  const Pattern thrice = once.Repeated(/*most_entries=*/7, /*longest_side=*/100);
  EXPECT_EQ(thrice.rows, 6);
  EXPECT_EQ(thrice.columns, 9);
  EXPECT_THAT(ToDoubles(thrice.offsets), ElementsAre(0, 2, 2, 4, 4, 6, 6));
  EXPECT_THAT(ToDoubles(thrice.column_indices), ElementsAre(0, 2, 3, 5, 6, 8));
  EXPECT_EQ(once.Repeated(100, 8).columns, 6);
  EXPECT_EQ(once.Repeated(1, 1).entries(), 2);
}

TEST(Pattern, GivesEachCopyFreshValuesOrSomeOf256) {
  const Pattern copies = PatternOf(Sparse({{1}})).Repeated(10'000, 10'000);
  const auto distinct = [&](Values values) {
    const auto numbers = ToDoubles(Must(copies.WithRandomValues(DType::kF64, values)).values());
    return std::set(numbers.begin(), numbers.end()).size();
  };
  EXPECT_EQ(distinct(Values::kAny), 10'000);
  EXPECT_EQ(distinct(Values::kFew), 256);
}

class OnTheCpu : public testing::Test {
 protected:
  const std::unique_ptr<Backend> backend_ = OpenCpuBackend();
  const std::unique_ptr<Lane> lane_ = Must(backend_->NewLane());
};

TEST_F(OnTheCpu, SpotCheckCatchesAWrongFirstLastOrLongestRowAndAStaleAnswer) {
  constexpr int64_t kRows = 40'000;
  constexpr int64_t kLongest = 12'345;
  const CanonicalCsr a = RandomCsr(
      kRows, 20, [](int64_t row) { return row == kLongest ? 9 : 1; }, DType::kF32, 1);
  const Dense x = RandomDense(OperandLayout(DType::kF32, 20, 5), DType::kF32, 2);
  const WorkspaceMatrix y = lane_->Allocate(DType::kF32, OperandLayout(DType::kF32, kRows, 5));
  lane_->Product(*kReferenceKernel.build(*lane_, lane_->Upload(a)), x.view(), {}, y.view);
  const SpotCheck check(a, x.view());
  for (const int64_t row : {int64_t{0}, kLongest, kRows - 1}) {
    ASSERT_OK(check.Verify(*lane_, y.view));
    const float right = std::exchange(y.view.At<float>(row, 4), y.view.At<float>(row, 4) + 0.001F);
    EXPECT_EQ(check.Verify(*lane_, y.view).code(), absl::StatusCode::kDataLoss) << row;
    y.view.At<float>(row, 4) = right;
  }
  check.Poison(*lane_, y.view);
  EXPECT_EQ(check.Verify(*lane_, y.view).code(), absl::StatusCode::kDataLoss);
}

// Writes nothing, and has the reference as its variant.
class IdlePlan : public CsrPlan {
 public:
  IdlePlan(Lane& lane, const ResidentCsr& a)
      : CsrPlan(lane, a), variant_(kReferenceKernel.build(lane, a)) {}
  std::vector<std::shared_ptr<const Plan>> Variants(int64_t) const override { return {variant_}; }

 private:
  void Enqueue(Lane&, View, const Epilogue&, MutableView) const override {}
  std::shared_ptr<const Plan> variant_;
};

TEST_F(OnTheCpu, AWrongKernelOrBaselineIsRecordedAndNeverCountsAsTheFastest) {
  const auto fail = [](const Problem& problem) {
    problem.lane.Fail(absl::UnimplementedError("unsupported"));
    return Product();
  };
  const auto decline = [](Lane&, const ResidentCsr&) { return std::shared_ptr<const Plan>(); };
  const Rig rig = {.backend = *backend_,
                   .lane = *lane_,
                   .baselines = {{"idle", [](const Problem&) { return [] {}; }},
                                 {"declines", [](const Problem&) { return Product(); }},
                                 {"fails", fail}},
                   .effort = {1, 1e-6},
                   .kernels = {{kReferenceKernel,
                                {.name = "declines", .build = decline},
                                {.name = "wide", .min_width = 2, .build = NewPlan<IdlePlan>},
                                {.name = "idle", .build = NewPlan<IdlePlan>}}}};
  const std::vector<Work> works = {Must(WorkNamed("transposed-f16"))};
  const auto exercises = Must(MakeExercises(PatternOf(Sparse({{1, 0, 1}, {0, 1, 1}})), works));
  Measurement taken;
  ASSERT_OK(Measure(rig, exercises.front(), [&](Measurement each) { taken = std::move(each); }));

  const auto timing = [](const char* kernel, int variant, const auto& failure) {
    return AllOf(testing::Field(&Timing::kernel, kernel), testing::Field(&Timing::variant, variant),
                 testing::Field(&Timing::failure, failure));
  };
  const auto wrong = HasSubstr("but should be");
  EXPECT_THAT(taken.ours, ElementsAre(timing("reference", 0, ""), timing("idle", 0, wrong),
                                      timing("idle", 1, "")));
  EXPECT_THAT(taken.baselines,
              ElementsAre(timing("idle", 0, wrong), timing("fails", 0, "unsupported")));
  EXPECT_EQ(taken.failures(), 1);
  EXPECT_EQ(Fastest(taken.ours)->failure, "");
  EXPECT_EQ(taken.speedup(), std::nullopt);
}

Measurement Timed(const std::string& matrix, int64_t width, double speedup) {
  return {
      .set = "files",
      .matrix = matrix,
      .work = "skinny",
      .width = width,
      .entries = 100,
      .operand_bytes = 400,
      .bandwidth = 2000,
      .ours = {{.kernel = "ours", .seconds = 1, .plan_bytes = 600}},
      .baselines = {{.kernel = "slow", .seconds = 100}, {.kernel = "fast", .seconds = speedup}}};
}

TEST(Summary, IsTheGeometricMeanAndTheWorstAgainstTheFastestBaseline) {
  std::vector<Measurement> all = {Timed("a", 4, 8), Timed("b", 4, 0.5), Timed("a", 8, 16),
                                  Timed("a", 4, 3)};
  all.back().set = "repeated";
  const std::vector<Summary> summaries = Summarize(all);
  ASSERT_EQ(summaries.size(), 2);
  EXPECT_EQ(summaries[0].label(), "skinny, N = 4, 8");
  EXPECT_DOUBLE_EQ(summaries[0].geometric_mean(), 4);
  EXPECT_EQ(summaries[0].worst().matrix, "b");
  EXPECT_DOUBLE_EQ(SplitByWidth(summaries[0]).front().geometric_mean(), 2);
  EXPECT_DOUBLE_EQ(summaries[1].geometric_mean(), 3);
  EXPECT_DOUBLE_EQ(all[0].BytesPerEntry(all[0].ours[0]), 6);
  EXPECT_DOUBLE_EQ(all[0].BandwidthShare(all[0].ours[0]), 0.5);
}

TEST(Names, OfFilesStayTextInTheChartAndTheTables) {
  const Results results = {"card", "rival", false, {Timed("<b>|&", 4, 2), Timed("\n\xff", 4, 2)}};
  EXPECT_THAT(Chart(results),
              AllOf(HasSubstr("<title>&lt;b&gt;|&amp;, N = 4: 2.00x<"), Not(HasSubstr("\xff"))));
  EXPECT_THAT(Markdown(results, {}),
              AllOf(HasSubstr(R"(| \<b\>\|\& | 2.00x |)"), HasSubstr(R"(| "\\n\\xff" | 2.00x |)")));
}

class CommandLine : public testing::Test {
 protected:
  static Outcome Bench(std::vector<std::string> arguments) {
    return Process("sparsewire-bench", std::move(arguments)).Wait();
  }

  std::string Write(const std::string& name, const std::string& text) const {
    std::string path = directory_.path() / name;
    std::ofstream(path) << text;
    return path;
  }

  const ScratchDirectory directory_;
  const std::string matrix_ = Write(
      "tiny.mtx", "%%MatrixMarket matrix coordinate complex general\n2 3 2\n1 1 1 2\n2 3 0 1\n");
};

TEST_F(CommandLine, TimesEachSetAndWorkAndGoesOnPastABadFile) {
  const std::string json = directory_.path() / "run.json";
  const Outcome outcome =
      Bench({"kernels", "--backend", "cpu", "--scale", "1e-4", "--json", json, "--filter",
             "tiny,bad,rmat", "--work", "transposed,few-values-bf16", "--set",
             "generated,files,repeated", Write("bad.mtx", "?"), matrix_});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("FAILED bad: "));
  std::vector<std::string> cases;
  std::vector<int64_t> entries;
  for (const Measurement& each : Must(ReadResults(json)).measurements) {
    EXPECT_EQ(each.failures(), 0);
    cases.push_back(absl::StrCat(each.set, " ", each.matrix, " ", each.work));
    entries.push_back(each.entries);
  }
  EXPECT_THAT(cases, ElementsAre("generated rmat21 transposed", "generated rmat21 few-values-bf16",
                                 "files tiny transposed", "files tiny few-values-bf16",
                                 "repeated tiny transposed", "repeated tiny few-values-bf16"));
  EXPECT_EQ(entries.back(), 1600 / 3 * 2);  // The limit on columns comes first.
}

TEST_F(CommandLine, TimesTheNamedKernelsAtTheGivenWidths) {
  const Outcome outcome = Bench({"kernels", "--backend", "cpu", "--scale", "1e-4", "--kernels",
                                 "ref", "--work", "wide", "--widths", "3", matrix_});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex(R"(files +tiny +wide +3 [^|]*\| reference )"));
}

TEST_F(CommandLine, NamesWhatItCannotRun) {
  const auto refusal = [](const std::string& option, const std::string& value) {
    const Outcome outcome = Bench({"kernels", "--backend", "cpu", option, value});
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_THAT(refusal("--work", "spmv-i8"), HasSubstr(R"("spmv-i8" is not a work)"));
  EXPECT_THAT(refusal("--set", "repeated"), HasSubstr("--set repeated needs FILEs"));
  EXPECT_THAT(refusal("--filter", "none"), HasSubstr("--filter matches no matrix"));
  EXPECT_THAT(refusal("--kernels", "none"), HasSubstr(R"(no kernel starts with "none")"));
  EXPECT_THAT(refusal("--json", directory_.path() / "none/run.json"), HasSubstr("run.json"));
  EXPECT_THAT(refusal(matrix_, "none.mtx"), HasSubstr("none.mtx"));
  EXPECT_THAT(refusal(matrix_, Write("tiny.npz.gz", "")), HasSubstr(R"(listed as "tiny")"));
}

TEST_F(CommandLine, MergesRunsOfOneDeviceWithTheLaterWinning) {
  const auto run = [&](const char* name, const char* device, std::vector<Measurement> cases) {
    return Write(name, ToJson({device, "rival", false, std::move(cases)}));
  };
  Measurement failed = Timed("b", 4, 9);
  failed.ours[0].failure = "wrong";
  const std::string first = run("1.json", "card", {Timed("a", 4, 8), failed});
  const std::string second = run("2.json", "card", {Timed("b", 4, 0.5)});
  const std::filesystem::path chart = directory_.path() / "chart.svg";
  EXPECT_EQ(Bench({"report", "--chart", chart, first, second}).out,
            "Speed-up over rival on card, as geometric means:\n\n"
            "| work | files | worst |\n|---|---|---|\n| skinny, N = 4 | 2.00x | 0.50x |\n\n"
            "| files | skinny 4 |\n|---|---|\n| a | 8.00x |\n| b | 0.50x |\n"
            "| geometric mean | 2.00x |\n");
  EXPECT_OK(SizeOfFile(chart));
  EXPECT_THAT(Bench({"report", "--detail", "skinny", second}).out,
              HasSubstr("| b | 4 | ours | 1000000.0 | fast | 500000.0 | 0.50x | 0 | 6.00 | 50% |"));
  EXPECT_THAT(Bench({"report", first}).err, HasSubstr(R"(a kernel failed on "b")"));
  EXPECT_THAT(Bench({"report", second, run("3.json", "other", {})}).err, HasSubstr("device"));
  EXPECT_THAT(Bench({"report", matrix_}).err, HasSubstr("is not what kernels --json writes"));
}

}  // namespace
}  // namespace sparsewire::bench
