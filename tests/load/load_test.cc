#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/canonical_csr.h"
#include "core/dense.h"
#include "core/product_check.h"
#include "core/product_types.h"
#include "tests/e2e/process.h"
#include "tests/load/arrivals.h"
#include "tests/load/history.h"
#include "tests/load/soak/scene.h"
#include "tests/load/tally.h"
#include "tests/support/minio.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::load {
namespace {

using absl::Milliseconds;
using absl::Seconds;
using testing::HasSubstr;

TEST(Arrivals, HaveExponentialGapsWithTheMeanOfTheirRate) {
  constexpr int kCount = 100'000;
  Arrivals arrivals(500, 1);
  Latencies gaps;
  absl::Duration last;
  for (int i = 0; i < kCount; ++i) {
    const absl::Duration next = arrivals.Next();
    ASSERT_GE(next, last);
    gaps.Add(next - std::exchange(last, next));
  }
  EXPECT_NEAR(absl::ToDoubleSeconds(last), kCount / 500.0, 2);
  for (const double percent : {10, 50, 90, 99}) {
    const double expected = -std::log(1 - percent / 100) / 500;
    EXPECT_NEAR(absl::ToDoubleSeconds(gaps.Percentile(percent)), expected, 0.04 * expected);
  }
}

TEST(Arrivals, DependOnTheSeedAloneAndNeverComeAtARateOfZero) {
  EXPECT_EQ(Arrivals(9, 1).Next(), Arrivals(9, 1).Next());
  EXPECT_NE(Arrivals(9, 1).Next(), Arrivals(9, 2).Next());
  EXPECT_EQ(Arrivals(0, 1).Next(), absl::InfiniteDuration());
}

Array Turned(const Probe& x, const Turn& turn) {
  return Tabulate(UsualResultDType(x.dtype), x.rows, x.columns,
                  [&](int64_t r, int64_t c) { return x.At(r, c, turn); });
}

TEST(Rotation, AndItsTransposeTurnAProbeAsTheReferenceDoes) {
  uint64_t seed = 0;
  for (const DType dtype : kSoakDTypes) {
    for (const auto& [rows, row_entries] : {std::pair(4, 2), {22, 6}, {22, 100}, {64, 16}}) {
      const Rotation matrix = {dtype, rows, row_entries, seed += 5};
      const Probe x = {dtype, rows, 3, seed};
      const CanonicalCsr a = Must(CanonicalCsr::From(matrix.ToArray()));
      EXPECT_EQ(a.entries(), matrix.entries());
      const Dense operand = Must(Dense::From(x.ToArray()));
      for (const Op op : {Op::kNone, Op::kTranspose}) {
        const ProductCheck check(op == Op::kNone ? a : a.Transposed(), operand.view());
        EXPECT_OK(check.Verify(Must(Dense::From(Turned(x, matrix.TurnOf(op)))).view()));
      }
    }
  }
}

TEST(CheckProduct, NamesOneWrongElementWhereverItIs) {
  const Probe x = {DType::kF32, 8, 2, 1};
  const Turn turn = {.shift = 3};
  EXPECT_OK(CheckProduct(Turned(x, turn), x, turn));
  for (int64_t at = 0; at < 16; ++at) {
    const Scalar error = at % 3 == 0 ? std::numeric_limits<double>::quiet_NaN() : 0.001;
    const Array y = Tabulate(x.dtype, 8, 2, [&](int64_t r, int64_t c) {
      return x.At(r, c, turn) + (2 * r + c == at ? error : 0);
    });
    EXPECT_THAT(CheckProduct(y, x, turn).ToString(),
                HasSubstr(absl::StrCat("y[", at / 2, ", ", at % 2, "]")));
  }
}

TEST(CheckProduct, RefusesTheAnswerToAnotherCall) {
  const Rotation matrix = {DType::kC64, 64, 8, 1};
  const Rotation next = {DType::kC64, 64, 8, 2};
  const Probe x = {DType::kC64, 64, 2, 1};
  const Turn turn = matrix.TurnOf(Op::kAdjoint);
  for (const Array& y :
       {Turned(x, matrix.TurnOf(Op::kTranspose)), Turned(x, next.TurnOf(Op::kAdjoint)),
        Turned({DType::kC64, 64, 2, 2}, turn), Turned({DType::kC64, 64, 1, 1}, turn),
        Turned({DType::kC128, 64, 2, 1}, turn)}) {
    EXPECT_TRUE(absl::IsDataLoss(CheckProduct(y, x, turn)));
  }
}

TEST(CheckCopy, RefusesAnotherMatrixOrFormat) {
  const Rotation matrix = {DType::kF16, 16, 4, 1};
  EXPECT_OK(CheckCopy(matrix.ToArray(), Format::kCsr, matrix));
  EXPECT_TRUE(absl::IsDataLoss(CheckCopy(matrix.ToArray(), Format::kCoo, matrix)));
  EXPECT_TRUE(absl::IsDataLoss(CheckCopy(matrix.ToArray(), Format::kCsr, {DType::kF16, 16, 4, 2})));
}

class HistoryTest : public testing::Test {
 protected:
  void Move(uint64_t seed) {
    EXPECT_OK(history_.Record(Rotation{.seed = seed}, [&] { return absl::StrCat("v", seed); }));
  }

  History history_{"a"};
};

TEST_F(HistoryTest, AllowsAnyVersionDuringTheCallAndNoOlderOne) {
  Move(1);
  Move(2);
  const History::Reading reading(history_);
  Move(3);
  EXPECT_EQ(Must(reading.Served("v2")).seed, 2);
  EXPECT_EQ(Must(reading.Served("v3")).seed, 3);
  for (const char* version : {"v1", "v4", ""}) {
    EXPECT_TRUE(absl::IsDataLoss(reading.Served(version).status())) << version;
  }
}

TEST_F(HistoryTest, HoldsAPinToItsVersion) {
  Move(1);
  Move(2);
  const History::Reading reading(history_, Pin::kPrevious);
  EXPECT_EQ(reading.reference(), "a@v1");
  EXPECT_EQ(Must(reading.Served("v1")).seed, 1);
  EXPECT_TRUE(absl::IsDataLoss(reading.Served("v2").status()));
}

TEST_F(HistoryTest, ChecksAVersionThatWasSeenBeforeItsWriteWasAcknowledged) {
  const auto write_while_serving = [&](const char* served, const char* written) {
    return history_.Record(Rotation(), [&] {
      EXPECT_OK(History::Reading(history_).Served(served).status());
      return std::string(written);
    });
  };
  EXPECT_OK(write_while_serving("v1", "v1"));
  EXPECT_TRUE(absl::IsDataLoss(write_while_serving("v0", "v2")));
}

TEST_F(HistoryTest, TakesNoOldVersionForThatOfAWriteInFlightUnlessStaleOnesAreAllowed) {
  Move(1);
  Move(2);
  EXPECT_OK(history_.Record(Rotation{.seed = 3}, [&] {
    History::Reading reading(history_);
    EXPECT_TRUE(absl::IsDataLoss(reading.Served("v1").status()));
    reading.AllowStale();
    EXPECT_EQ(Must(reading.Served("v1")).seed, 1);
    return std::string("v3");
  }));
}

TEST(History, LetsACallMissAWriteWithinItsLag) {
  History history("a", absl::Hours(1));
  EXPECT_OK(history.Record(Rotation{.seed = 1}, [] { return std::string("v1"); }));
  const History::Reading pinned(history, Pin::kCurrent);
  EXPECT_FALSE(pinned.Overtaken());
  EXPECT_OK(history.Record(Rotation{.seed = 2}, [] { return std::string("v2"); }));
  EXPECT_TRUE(pinned.Overtaken());
  EXPECT_EQ(Must(History::Reading(history).Served("v1")).seed, 1);
  EXPECT_EQ(History::Reading(history, Pin::kCurrent).reference(), "a@v2");
}

TEST_F(HistoryTest, ExplainsAMissingNameOnlyByADeleteDuringTheCall) {
  const absl::Status missing = Error(reason::kNameNotFound, "");
  Move(1);
  const History::Reading during(history_);
  EXPECT_FALSE(during.Explains(missing));
  EXPECT_OK(history_.Record(std::nullopt, [] { return std::string(); }));
  Move(2);
  EXPECT_TRUE(during.Explains(missing));
  EXPECT_FALSE(during.Explains(Error(reason::kVersionNotFound, "")));
  EXPECT_FALSE(History::Reading(history_).Explains(missing));
}

TEST(Tally, CountsAsGoodputOnlyWhatEndsInTheRunWithinADeadlineFromItsIntendedStart) {
  Tally tally(Seconds(0), Seconds(5), /*deadline=*/Seconds(1));
  const auto call = [&](int intended, int sent, int ended, const absl::StatusOr<CallInfo>& answer) {
    tally.Sent(Milliseconds(intended), Milliseconds(sent));
    tally.Ended(Milliseconds(intended), Milliseconds(ended), answer);
  };
  const CallInfo right = {.batch_size = 2, .compute_time = Milliseconds(400)};
  call(0, 0, 500, right);
  call(2000, 2000, 2500, right);
  call(2000, 3400, 3500, right);
  call(2000, 2000, 3000, absl::DeadlineExceededError(""));
  call(2000, 2000, 2001, Error(reason::kOverloaded, ""));
  call(4900, 4900, 5100, right);
  const Figures figures = Must(tally.Finish());
  EXPECT_EQ(figures.offered, 5 / 4.0);
  EXPECT_EQ(figures.goodput, 1 / 4.0);
  EXPECT_EQ(figures.late, 2 / 4.0);
  EXPECT_EQ(figures.refused, 1 / 4.0);
  EXPECT_DOUBLE_EQ(figures.busy_lanes, 0.1);
  EXPECT_EQ(figures.latencies.max(), Milliseconds(1500));
  EXPECT_EQ(figures.checked, 4);

  call(0, 0, 9000, absl::DataLossError(""));
  EXPECT_TRUE(absl::IsDataLoss(tally.Finish().status()));
}

// The program's exit code speaks for every answer, the gauges and the server's own exit.
class ScenarioTest : public testing::Test {
 protected:
  nlohmann::json Passed(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--json", PathOf("report")});
    const Outcome outcome = Process("sparsewire-load", arguments).Wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    return nlohmann::json::parse(std::ifstream(PathOf("report")));
  }

  std::string PathOf(const char* file) const { return directory_.path() / file; }

  static int64_t Total(const nlohmann::json& rows, const char* key) {
    int64_t total = 0;
    for (const nlohmann::json& row : rows) total += row.at(key).get<int64_t>();
    return total;
  }

  ScratchDirectory directory_;
};

TEST_F(ScenarioTest, CurveChecksItsAnswersAndDrawsAChart) {
  const nlohmann::json report =
      Passed({"curve", "--rows", "128", "--row-entries", "32", "--duration", "100ms", "--deadline",
              "20s", "--chart", PathOf("chart")});
  EXPECT_GT(Total(report.at("closed_loop"), "checked"), 0);
  EXPECT_EQ(report.at("open_loop").size(), 9);
  EXPECT_GT(report.at("writes"), 0);
  std::string svg;
  std::getline(std::ifstream(PathOf("chart")), svg, '\0');
  EXPECT_THAT(svg, testing::AllOf(HasSubstr("<polyline"), testing::Not(HasSubstr("nan"))));
}

TEST_F(ScenarioTest, OverloadChecksItsAnswersWithinTheAdmittedBudget) {
  const nlohmann::json report = Passed({"overload", "--rows", "128", "--row-entries", "32",
                                        "--duration", "200ms", "--deadline", "20s"});
  EXPECT_GT(Total(report.at("runs"), "checked"), 0);
  EXPECT_LE(report.at("peak_admitted_bytes"), report.at("max_admitted_bytes"));
}

TEST_F(ScenarioTest, SoakGetsRightAnswersFromAServerWithRoomForHalfOfTheMatrices) {
  const nlohmann::json report = Passed({"soak", "--calls", "4000", "--tight"});
  EXPECT_EQ(Total(report.at("outcomes"), "calls"), 4000);
  EXPECT_EQ(report.at("tenths").size(), 10);
  EXPECT_GT(report.at("evictions"), 0);
  EXPECT_GT(report.at("unloads"), 0);
}

class ReplicasTest : public ScenarioTest {
 protected:
  void SetUp() override { REQUIRE_PROGRAM("minio"); }

  void ExpectPromisesKept(const char* route) {
    const nlohmann::json report =
        Passed({"replicas", "--route", route, "--duration", "4s", "--row-entries", "32"});
    EXPECT_EQ(report.at("wrong_answers"), 0);
    EXPECT_EQ(report.at("failed_resident_reads"), 0);
    EXPECT_GT(report.at("acknowledged_versions"), 30);
    EXPECT_GT(report.at("stale_reads"), 0);
    EXPECT_THAT(Kinds(report, "paused", "answered"),
                testing::IsSupersetOf({"multiply wide", "get", "stranded get"}));
    EXPECT_THAT(Kinds(report, "paused", reason::kStoreFailure.name),
                testing::IsSupersetOf({"write: replace", "cold multiply"}));
    EXPECT_THAT(Kinds(report, "resumed", "answered"),
                testing::IsSupersetOf({"write: replace", "cold multiply"}));
  }

  static std::vector<std::string> Kinds(const nlohmann::json& report, const std::string& phase,
                                        absl::string_view outcome) {
    std::vector<std::string> kinds;
    for (const nlohmann::json& row : report.at("outcomes")) {
      if (row.at("phase") == phase && row.at("outcome") == std::string(outcome)) {
        kinds.push_back(row.at("kind"));
      }
    }
    return kinds;
  }
};

TEST_F(ReplicasTest, FailNoResidentReadAndLoseNoWriteBehindTheProxy) {
  REQUIRE_PROGRAM("haproxy");
  ExpectPromisesKept("proxy");
}

TEST_F(ReplicasTest, FailNoResidentReadAndLoseNoWriteOnTheSdksOwnList) {
  ExpectPromisesKept("list");
}

TEST_F(ScenarioTest, AnErrorThatNothingExplainsFailsTheRun) {
  const Outcome outcome = Process("sparsewire-load", {"soak", "--", "--max-names", "2"}).Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr(reason::kStoreFull.name));
}

}  // namespace
}  // namespace sparsewire::load
