#include "core/product_check.h"

#include <limits>

#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

MATCHER_P(Misses, text, "") {
  return absl::IsDataLoss(arg) && arg.message().find(text) != absl::string_view::npos;
}

absl::Status Verify(const Rows& a, const Rows& x, const Rows& y, DType dtype = DType::kF64,
                    const Epilogue& epilogue = {}) {
  return ProductCheck(Sparse(a, dtype), DenseOf(x, dtype).view(), epilogue)
      .Verify(DenseOf(y, dtype).view());
}

TEST(ProductCheck, AcceptsTheRightAnswerAndNamesTheFirstWrongElement) {
  const Rows a = {{1, 2}, {0, 0}, {0, 3}};
  const Rows x = {{1, 10}, {2, 20}};
  EXPECT_OK(Verify(a, x, {{5, 50}, {0, 0}, {6, 60}}));
  EXPECT_THAT(Verify(a, x, {{5, 50}, {0, 1}, {7, 60}}), Misses("y[1, 1] is 1, but should be 0"));
}

TEST(ProductCheck, DrawsTheLineAtThePromisedBound) {
  // Two entries, whose terms are 1 and -1: the bound is 2 (2 + 2) u 2 = 16 u.
  for (const auto& [dtype, u] : {std::pair(DType::kF32, 0x1p-24), {DType::kF64, 0x1p-53}}) {
    for (const double sign : {1, -1}) {
      EXPECT_OK(Verify({{1, -1}}, {{1}, {1}}, {{sign * 16 * u}}, dtype));
      EXPECT_THAT(Verify({{1, -1}}, {{1}, {1}}, {{sign * 16.001 * u}}, dtype), Misses("y[0, 0]"));
    }
  }
}

TEST(ProductCheck, AcceptsSumsRoundedInTheNarrowTypeAndRefusesOneNudgedElement) {
  const CanonicalCsr a = RandomCsr(
      200, 300, [](int64_t row) { return row; }, DType::kF32, 1);
  const Dense x = RandomDense(Layout::RowMajor(300, 1), DType::kF32, 2);
  std::vector<float> y(200);
  for (int64_t row = 0; row < a.rows(); ++row) {
    for (int32_t at = a.offsets()[row]; at < a.offsets()[row + 1]; ++at) {
      y[row] += a.values().As<float>()[at] * x.view().At<float>(a.column_indices()[at], 0);
    }
  }
  const ProductCheck check(a, x.view());
  EXPECT_OK(check.Verify(y));
  y.back() += 0.01;
  EXPECT_THAT(check.Verify(y), Misses("y[199, 0]"));
}

TEST(ProductCheck, AppliesTheEpilogueAndIgnoresCWhenBetaIsZero) {
  const Dense c = DenseOf({{5}});
  const Epilogue both = {.alpha = 2, .beta = -1, .c = c.view()};
  EXPECT_OK(Verify({{3}}, {{4}}, {{19}}, DType::kF64, both));
  EXPECT_THAT(Verify({{3}}, {{4}}, {{12}}, DType::kF64, both), Misses("should be 19"));
  EXPECT_OK(Verify({{3}}, {{4}}, {{12}}, DType::kF64, {.c = DenseOf({{kNaN}}).view()}));
}

TEST(ProductCheck, WantsNaNAndInfinityExactlyInTheRowsThatStoreTheirColumn) {
  const Rows a = {{1, 0}, {0, 1}};
  for (const double special : {kNaN, kInf, -kInf}) {
    EXPECT_OK(Verify(a, {{special}, {2}}, {{special}, {2}}));
    EXPECT_THAT(Verify(a, {{special}, {2}}, {{0}, {2}}), Misses("y[0, 0]"));
    EXPECT_THAT(Verify(a, {{special}, {2}}, {{special}, {special}}), Misses("y[1, 0]"));
  }
}

TEST(ProductCheck, TellsNaNAndTheTwoInfinitiesApart) {
  EXPECT_THAT(Verify({{1}}, {{kInf}}, {{-kInf}}), Misses("should be inf"));
  EXPECT_THAT(Verify({{1}}, {{kInf}}, {{kNaN}}), Misses("should be inf"));
  EXPECT_THAT(Verify({{1, -1}}, {{kInf}, {kInf}}, {{kInf}}), Misses("nan"));
}

TEST(ProductCheck, AcceptsAResultThatOverflowsOrUnderflowsItsType) {
  for (const auto& [dtype, huge] : {std::pair(DType::kF32, 1e30), {DType::kF64, 1e300}}) {
    EXPECT_OK(Verify({{huge}}, {{huge}}, {{kInf}}, dtype));
    EXPECT_THAT(Verify({{huge}}, {{huge}}, {{-kInf}}, dtype), Misses("y[0, 0]"));
    EXPECT_OK(Verify({{1 / huge}}, {{1 / huge}}, {{0}}, dtype));
  }
}

TEST(ProductCheck, RefusesAnAnswerOfAnotherShapeOrDType) {
  const ProductCheck check(Sparse({{1}}), DenseOf({{1}}).view());
  EXPECT_THAT(check.Verify(DenseOf({{1, 1}}).view()), Misses("y is 1 x 2, but should be 1 x 1"));
  EXPECT_THAT(check.Verify(std::vector<float>{1}), Misses("y is f32, but should be f64"));
}

TEST(ProductCheck, ComparesWithAReferenceUnderTheSameBound) {
  const ProductCheck check(Sparse({{1}}), DenseOf({{1}}).view());
  const std::vector<double> reference = {1.5};
  EXPECT_OK(check.Compare(std::vector{1.5 + 0x1p-52}, reference));
  EXPECT_THAT(check.Compare(std::vector{1.0}, reference), Misses("should be 1.5"));
}

}  // namespace
}  // namespace sparsewire
