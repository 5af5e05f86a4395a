// Calls on a back end that has room for one of their matrices at a time.

#include "tests/server/ops/computing.h"

namespace sparsewire {
namespace {

constexpr int64_t kSide = 1000;

class SmallDevice : public Computing {
 protected:
  void SetUp() override {
    absl::StatusOr<OpenedBackend> opened = OpenBackend(
        GetParam(), {.workspace_bytes = kMiB, .resident_bytes = Times(1).bytes() * 3 / 2});
    if (!opened.ok()) GTEST_SKIP() << opened.status().message();
    rig_.emplace(std::move(opened->backend));
    Store(Times(2), "two");
    Store(Times(3), "three");
  }

  // The identity times `factor`, with 19 zeros stored in each row.
  static CanonicalCsr Times(double factor) {
    std::vector<Entry> entries;
    for (int64_t row = 0; row < kSide; ++row) {
      for (int i = 0; i < 20; ++i) entries.push_back({row, (row + i) % kSide, i == 0 ? factor : 0});
    }
    return Must(CanonicalCsr::From(Coo(kSide, kSide, entries)));
  }

  static Rows All(double value, int64_t width) { return {kSide, std::vector(width, value)}; }
  static Array Ones(int64_t width) { return DenseOf(All(1, width)).array(); }
};

TEST_P(SmallDevice, LetsCallsThatGoInPanelsTakeTurnsWithTheRoom) {
  const auto results =
      Together({{.a = Reference{"two"}, .x = Ones(40)}, {.a = Reference{"three"}, .x = Ones(40)}});
  EXPECT_EQ(Answer(results[0]), All(2, 40));
  EXPECT_EQ(Answer(results[1]), All(3, 40));
  EXPECT_GT(rig_->planning.residency->evictions(), 2);
}

TEST_P(SmallDevice, ChainsOneMatrixWithItselfButRefusesTwoThatCouldNeverFitTogether) {
  EXPECT_THAT(Start(ChainInputs{{{{"two"}}, {{"three"}}}, Ones(1)}).get(),
              Fails(reason::kTooLarge, "resident memory"));
  EXPECT_EQ(Answer(Start(ChainInputs{{{{"two"}}, {{"two"}}}, Ones(1)}).get()), All(4, 1));
}

INSTANTIATE_TEST_SUITE_P(Backends, SmallDevice, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
