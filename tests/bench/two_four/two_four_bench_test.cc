#include <gmock/gmock.h>

#include <set>

#include "kernels/backends.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/bench/kernels/contenders.h"
#include "tests/bench/kernels/json.h"
#include "tests/bench/two_four/weights.h"
#include "tests/e2e/process.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(RandomTwoFour, HasTwoEntriesInEveryGroupAndAllSixPairs) {
  const Pattern pattern = Must(WeightShape::Named("32x64")).RandomTwoFour();
  ASSERT_EQ(pattern.entries(), 32 * 32);
  const std::span<const int32_t> columns = pattern.column_indices.As<int32_t>();
  std::set<std::pair<int, int>> pairs;
  for (int entry = 0; entry < pattern.entries(); entry += 2) {
    const int first = entry % 32 * 2;
    pairs.emplace(columns[entry] - first, columns[entry + 1] - first);
  }
  EXPECT_EQ(pairs, (decltype(pairs){{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}));
}

TEST(AddCopies, BuildsPlansUntilTogetherTheyTakeTheBytes) {
  const std::unique_ptr<Backend> backend = OpenCpuBackend();
  const std::unique_ptr<Lane> lane = Must(backend->NewLane());
  const std::vector<Work> works = {{"product", {4}}};
  const Exercise exercise = Must(MakeExercises(WeightShape{32, 64}.RandomTwoFour(), works)).front();
  const ResidentCsr a = lane->Upload(exercise.a);
  Contenders contenders = EveryKernel({&kReferenceKernel, 1}, *lane, exercise, a);
  ASSERT_OK(AddCopies({&kReferenceKernel, 1}, *lane, a, 3 * a.bytes() + 1, contenders));
  const auto& copies = contenders[0][0].copies;
  EXPECT_EQ(std::set(copies.begin(), copies.end()).size(), 3);
}

Outcome TwoFour(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"two-four", "--backend", "cpu"});
  return Process("sparsewire-bench", std::move(arguments)).Wait();
}

TEST(TwoFourCommand, TimesAndChecksEachWorkInItsDTypes) {
  const ScratchDirectory directory;
  const std::string json = directory.path() / "run.json";
  const Outcome outcome =
      TwoFour({"--shapes", "32x64", "--widths", "3,17", "--dtypes", "f16,i8", "--json", json});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  std::vector<std::string> cases;
  for (const Measurement& each : Must(ReadResults(json)).measurements) {
    EXPECT_EQ(each.matrix, "32x64");
    EXPECT_NE(Fastest(each.ours), nullptr);
    cases.push_back(absl::StrCat(each.work, " ", each.width));
  }
  EXPECT_THAT(cases, ElementsAre("f16 3", "f16-swiglu 3", "f16 17", "f16-swiglu 17", "compress 0",
                                 "prune 0", "i8 3", "i8 17"));
}

TEST(TwoFourCommand, NamesWhatItCannotRun) {
  for (const char* shape : {"32", "32x60", "0x64", "32x64x2", "65536x64"}) {
    EXPECT_THAT(TwoFour({"--shapes", shape}).err, HasSubstr(Quoted(shape) + " is not a shape"));
  }
  EXPECT_THAT(TwoFour({"--every-kernel"}).err, HasSubstr("the cpu back end has none"));
}

}  // namespace
}  // namespace sparsewire::bench
