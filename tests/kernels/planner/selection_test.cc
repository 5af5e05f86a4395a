#include "kernels/planner/selection.h"

#include <gtest/gtest.h>

namespace sparsewire {
namespace {

constexpr PieceSet kA = PlanPiece(0);
constexpr PieceSet kB = PlanPiece(1);
constexpr PieceSet kC = PlanPiece(2);
constexpr PieceBytes kBytes = {10, 8, 9, 7};

TEST(Select, TakesEachWinnerIfAllFitAndNothingElse) {
  const std::vector<std::vector<Offer>> classes = {{{kA, 1}, {kC, 2}}, {{kB, 1}, {kC, 2}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 100), kA | kB);
}

TEST(Select, WeighsClassesByRatioAndNotByTheirSeconds) {
  const std::vector<std::vector<Offer>> classes = {{{kA, 1}, {kB, 3}}, {{kB, 100}, {kA, 200}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 16), kA);
}

TEST(Select, CountsWhatIsRequiredAndWhatIsShared) {
  const std::vector<std::vector<Offer>> classes = {{{kA | kCsrPiece, 1}, {kB, 2}, {kC, 3}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 18), kA | kCsrPiece);
  EXPECT_EQ(Select(classes, kC, kBytes, 18), kB | kC);
}

TEST(Select, TakesTheSmallestSetIfNoneFits) {
  const std::vector<std::vector<Offer>> classes = {{{kB, 1}, {kC, 2}}};
  EXPECT_EQ(Select(classes, 0, kBytes, 1), kC);
}

}  // namespace
}  // namespace sparsewire
