#include "client/cli/drawing.h"

#include "client/cli/progress_bar.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire::cli {
namespace {

using testing::Each;
using testing::ElementsAre;

Drawing DrawMatrix(const CanonicalCsr& matrix, int size) {
  return Draw(Must(StructureOf(matrix, size)).picture, matrix.shape(), size);
}

TEST(Drawing, EnlargesASmallMatrixInItsProportions) {
  const Drawing drawing = DrawMatrix(Sparse({{1, 0}}), 4);
  EXPECT_EQ(drawing.height, 2);
  EXPECT_THAT(drawing.shades, ElementsAre(255, 255, 0, 0, 255, 255, 0, 0));
}

TEST(Drawing, ShadesByTheLogarithmOfTheDensityAndShowsALoneEntry) {
  EXPECT_THAT(Draw({2, 2, {10'000, 1000, 1, 0}}, {200, 200}, 2).shades,
              ElementsAre(255, testing::AnyOf(191, 192), 1, 0));
}

TEST(Drawing, ShowsNoStripesWhereCellsDifferInSize) {
  EXPECT_THAT(DrawMatrix(Sparse(Rows(7, std::vector<double>(7, 1))), 5).shades, Each(255));
}

TEST(Drawing, GivesEveryMatrixAtLeastOnePixel) {
  EXPECT_THAT(Draw({}, {0, 0}, 8).shades, ElementsAre(0));
  EXPECT_THAT(Draw({1, 2, {0, 1}}, {1, 1'000'000}, 2).shades, ElementsAre(0, 255));
}

TEST(Drawing, BecomesOneCharacterForTwoPixelsInAFrame) {
  EXPECT_EQ(DrawingText({3, 3, {255, 0, 0, 0, 1, 0, 0, 100, 150}}, " "),
            " ┌───┐\n"
            " │█░ │\n"
            " │ ▒▓│\n"
            " └───┘\n");
}

TEST(ProgressBar, IsFullOnlyAtTheEnd) {
  EXPECT_EQ(ProgressText("Reading", 0, 2048),
            "Reading [░░░░░░░░░░░░░░░░░░░░░░░░░]   0% of 2.00 KiB");
  EXPECT_EQ(ProgressText("Reading", 2047, 2048),
            "Reading [████████████████████████░]  99% of 2.00 KiB");
  EXPECT_EQ(ProgressText("Reading", 0, 0), "Reading [█████████████████████████] 100% of 0 B");
}

}  // namespace
}  // namespace sparsewire::cli
