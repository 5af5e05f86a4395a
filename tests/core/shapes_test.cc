#include "core/conv_geometry.h"
#include "tests/support/convolutions.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;

TEST(MatrixShape, GivesTheLeadingDimensionOfEachOrder) {
  constexpr MatrixShape kShape = {3, 5};
  EXPECT_EQ(kShape.LeadingDimension(Order::kRowMajor), 5);
  EXPECT_EQ(kShape.After(Op::kAdjoint).LeadingDimension(Order::kRowMajor), 3);
  EXPECT_EQ(Layout::In(Order::kRowMajor, kShape), Layout::RowMajor(3, 5));
  EXPECT_EQ(Layout::In(Order::kColumnMajor, kShape), Layout::ColumnMajor(3, 5));
}

TEST(GemmShape, SaturatesWhereItWouldOverflow) {
  constexpr GemmShape kSmall = {2, 3, 5};
  EXPECT_EQ(kSmall.b(), (MatrixShape{5, 3}));
  EXPECT_EQ(kSmall.multiply_adds(), 30);
  EXPECT_EQ((GemmShape{kMaxExtent, kMaxExtent, kMaxExtent}).multiply_adds(), kSaturated);
}

TEST(ConvShape, CountsOutputsAsPyTorchDoes) {
  EXPECT_THAT(ConvShapeOf({1, 7, 7, 1}, 1, 3, {.dilation = {2, 1}}).y_extents(),
              ElementsAre(1, 3, 5, 1));
  EXPECT_THAT(
      ConvShapeOf({8, 224, 224, 3}, 64, 7, {.stride = {2, 2}, .padding = {3, 3}}).y_extents(),
      ElementsAre(8, 112, 112, 64));
  EXPECT_THAT(ConvShapeOf({1, 7, 7, 1}, 1, 3, {.output_size = Size2d{2, 9}}).y_extents(),
              ElementsAre(1, 2, 9, 1));
}

TEST(ConvShape, SamePaddingKeepsTheSizeForAnOddFilter) {
  const ConvGeometry same = {.same_padding = true, .dilation = {1, 3}};
  EXPECT_THAT(ConvShapeOf({1, 9, 4, 1}, 1, 5, same).y_extents(), ElementsAre(1, 9, 4, 1));
  EXPECT_THAT(ConvShapeOf({1, 9, 4, 1}, 1, 2, same).y_extents(), ElementsAre(1, 10, 7, 1));
}

TEST(ConvShape, GivesTheImplicitGemmOfEachKind) {
  const ConvShape shape = ConvShapeOf({2, 9, 7, 16}, 32, 3, {.groups = 2});
  EXPECT_EQ(shape.ImplicitGemm(ConvKind::kFprop), (GemmShape{70, 32, 72}));
  EXPECT_EQ(shape.ImplicitGemm(ConvKind::kDgrad), (GemmShape{126, 16, 288}));
  EXPECT_EQ(shape.ImplicitGemm(ConvKind::kWgrad), (GemmShape{32, 144, 70}));
}

TEST(CheckConvShape, GivesBackAnyShapeThatIsStatedInFull) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ConvShape shape = RandomConvShape(seed);
    EXPECT_EQ(Must(CheckConvShape(shape.x_extents(), shape.filter(), GeometryOf(shape))), shape);
  }
}

TEST(CheckConvShape, NamesTheValuesAtFault) {
  const auto check = [](const ConvGeometry& geometry, MatrixShape filter = {4, 54}) {
    return CheckConvShape({2, 4, 5, 6}, filter, geometry);
  };
  EXPECT_THAT(check({.groups = 4}),
              Fails(reason::kShapeMismatch, "6 channels, which do not divide into 4 groups"));
  EXPECT_THAT(check({.groups = 3}), Fails(reason::kShapeMismatch, "the filter has 4 rows"));
  EXPECT_THAT(check({.groups = 0}), Fails(reason::kInvalidField, "groups is 0"));
  EXPECT_THAT(check({.stride = {0, 1}}), Fails(reason::kInvalidField, "stride is 0 x 1"));
  EXPECT_THAT(check({.padding = {0, -1}}), Fails(reason::kInvalidField, "padding is 0 x -1"));
  EXPECT_THAT(check({.dilation = {1, 0}}), Fails(reason::kInvalidField, "dilation is 1 x 0"));
  EXPECT_THAT(check({.padding = {1, 1}, .same_padding = true}),
              Fails(reason::kInvalidField, "only one"));
  EXPECT_THAT(
      check({.dilation = {2, 2}}),
      Fails(
          reason::kShapeMismatch,
          "in height, 3 taps with a dilation of 2 span 5, but the image has 4 and a padding of 0"));
  EXPECT_THAT(check({}, {4, 24}),
              Fails(reason::kShapeMismatch, "4 taps, which make no square with an odd side"));
  EXPECT_THAT(check({}, {4, 55}), Fails(reason::kShapeMismatch, "6 columns for each tap"));
  EXPECT_THAT(check({}, {4, 36}), Fails(reason::kShapeMismatch, "6 taps, which make no square"));
  EXPECT_THAT(check({.filter_size = Size2d{2, 3}}),
              Fails(reason::kShapeMismatch, "2 x 3 x 6 columns"));
  EXPECT_THAT(check({}, {0, 54}), Fails(reason::kInvalidShape, "the filter is 0 x 54"));
  EXPECT_THAT(CheckConvShape({1, 0, 5, 6}, {4, 54}, {}),
              Fails(reason::kInvalidShape, "x is 1 x 0 x 5 x 6"));
}

TEST(CheckConvShape, RefusesEverySizeThatOverflows) {
  constexpr int64_t kMost = kMaxExtent;
  const auto check = [](const ConvGeometry& geometry, int64_t side = 4) {
    return CheckConvShape({1, side, side, 1}, {1, 9}, geometry);
  };
  EXPECT_THAT(check({}, 1 << 16), Fails(reason::kTooLarge, "x is 1 x 65536 x 65536 x 1"));
  EXPECT_THAT(check({}, kSaturated), Fails(reason::kTooLarge, "x is"));
  EXPECT_THAT(check({.padding = {1 << 15, 1 << 15}}), Fails(reason::kTooLarge, "y is 1 x 65538"));
  EXPECT_THAT(check({.stride = {kMost, 1}, .padding = {kMost, 0}}),
              Fails(reason::kTooLarge, "in height"));
  EXPECT_THAT(check({.same_padding = true, .dilation = {1, kMost}}),
              Fails(reason::kTooLarge, "in width"));
  EXPECT_THAT(check({.stride = {1, kMost}, .output_size = Size2d{1, 2}}),
              Fails(reason::kTooLarge, "in width"));
  EXPECT_THAT(check({.stride = {kSaturated, 1}}), Fails(reason::kInvalidField, "stride is"));
  EXPECT_THAT(check({.filter_size = Size2d{kMost, kMost}}), Fails(reason::kShapeMismatch, "taps"));
}

}  // namespace
}  // namespace sparsewire
