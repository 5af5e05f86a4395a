// What kernels that lay a matrix out anew must get right, in every variant.
#include <numeric>

#include "tests/conformance/product_fixture.h"
#include "tests/conformance/shapes.h"

namespace sparsewire {
namespace {

class Layouts : public Product {
 protected:
  // The plan and its variants, or nothing if the kernel declines the matrix.
  std::vector<std::shared_ptr<const Plan>> WithVariants(std::shared_ptr<const Plan> plan,
                                                        int64_t width) {
    if (plan == nullptr) return {};
    std::vector<std::shared_ptr<const Plan>> plans = plan->Variants(width);
    plans.push_back(std::move(plan));
    return plans;
  }

  void ExpectEveryVariantRight(const CanonicalCsr& a, const std::vector<int64_t>& widths) {
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting(widths)) {
      const Dense x = RandomX(a, width);
      const ProductCheck check(a, x.view(), {}, sums());
      for (const auto& variant : WithVariants(plan, width)) {
        EXPECT_OK(check.Verify(Multiply(*variant, a.rows(), x.view()).view())) << "width " << width;
      }
    }
  }

  // The same pattern, with `values` in turn.
  static CanonicalCsr Revalued(const CanonicalCsr& a, const std::vector<double>& values) {
    std::vector<double> all(a.entries());
    for (size_t i = 0; i < all.size(); ++i) all[i] = values[i % values.size()];
    Array array = a.array();
    array.values = Numbers(dtype(), all);
    return Must(CanonicalCsr::From(array));
  }
};

class DeterministicLayouts : public Layouts {};

std::vector<std::byte> BitsOf(View column) {
  std::vector<std::byte> bits(column.rows() * SizeOf(column.dtype));
  CopyElements(column, {bits.data(), column.dtype, Layout::RowMajor(column.rows(), 1)});
  return bits;
}

TEST_P(Layouts, AreRightInEveryVariant) {
  for (const Shape& shape : Shapes()) {
    if (shape.columns > 10'000) continue;
    SCOPED_TRACE(shape.name);
    ExpectEveryVariantRight(shape.Make(dtype()), {1, 3, 9, 32, 133});
  }
}

TEST_P(Layouts, AreRightOnMeshesWithSeveralUnknownsAtEachPoint) {
  for (int64_t unknowns : {1, 2, 3}) {
    SCOPED_TRACE(unknowns);
    ExpectEveryVariantRight(Mesh(45, unknowns, dtype()), {1, 8});
  }
}

TEST_P(Layouts, AreRightOnAMatrixThatFillsAGpu) {
  const auto length = [](int64_t row) { return row % 1000 == 7 ? 700 : 10 + row % 7; };
  ExpectEveryVariantRight(RandomCsr(24'000, 700, length, dtype(), 1), {1, 6});
}

TEST_P(Layouts, ApplyTheEpilogueToRowsThatAreNearlyAllEmpty) {
  const auto length = [](int64_t row) { return row % 500 == 3 ? 200 : row % 31 == 0 ? 2 : 0; };
  const CanonicalCsr a = RandomCsr(9000, 300, length, dtype(), 2);
  for (int64_t width : Fitting({1, 5})) {
    const Dense c = RandomDense(Layout::RowMajor(a.rows(), width), sums(), 3);
    ExpectAsTheReference(*Build(a), a, RandomX(a, width).view(), {2, 3, c.view()});
  }
}

TEST_P(Layouts, AreRightWithColumnsAtEveryDistance) {
  std::vector<Entry> entries;
  for (int64_t bits = 0; bits <= 21; ++bits) {
    for (int64_t row = 256 * bits; row < 256 * (bits + 1); ++row) {
      entries.push_back({row, 0, 3});
      entries.push_back({row, (int64_t{1} << bits) - row % 2 * (bits > 0), 2});
    }
  }
  ExpectEveryVariantRight(Must(CanonicalCsr::From(Coo(256 * 22, (1 << 21) + 1, entries, dtype()))),
                          {1});
}

TEST_P(Layouts, KeepValuesWhetherOrNotATableHoldsThemAll) {
  const CanonicalCsr pattern = Mesh(12, 2, dtype());
  for (const int distinct : {1, 255, 256, 257}) {
    SCOPED_TRACE(distinct);
    std::vector<double> values(IsInteger(dtype()) ? std::min(distinct, 255) : distinct);
    std::iota(values.begin(), values.end(), -127);
    ExpectEveryVariantRight(Revalued(pattern, values), {1, 5});
  }
}

TEST_P(Layouts, KeepAnInfiniteValueOutOfTheirPadding) {
  if (IsInteger(dtype()) || IsComplex(dtype())) return;
  ExpectAtEachWidth(Sparse({{kInf, kInf, kInf}, {0, 0, 0}, {0, kInf, 0}}, dtype()), {1, 1, 1},
                    {kInf, 0, kInf});
}

TEST_P(DeterministicLayouts, GiveAColumnTheSameBitsAtEveryWidthAndInEveryVariant) {
  const auto length = [](int64_t row) { return row % 50 == 1 ? 3000 : row; };
  const CanonicalCsr a = RandomCsr(150, 3000, length, dtype(), 4);
  const Dense x = RandomX(a, 70);
  const auto bits_of_column = [&](const Plan& plan, int64_t first, int64_t width, int64_t column) {
    const Dense y = Multiply(plan, a.rows(), x.view().Columns(first, width));
    return BitsOf(y.view().Columns(column - first, 1));
  };
  const std::vector<std::byte> alone = bits_of_column(*Build(a), 34, 1, 34);
  for (int64_t width : {1, 2, 4, 7, 16, 33, 69}) {
    for (const auto& variant : WithVariants(Build(a), width)) {
      EXPECT_EQ(bits_of_column(*variant, 34 - width / 2, width, 34), alone) << "width " << width;
    }
  }
}

TEST_P(DeterministicLayouts, GiveTheSameNanAtEveryWidth) {
  if (IsInteger(dtype())) return;
  const CanonicalCsr a =
      Sparse({{1, 1, 0, 0}, {0, -kNan, 1, 0}, {1, 0, 1, 1}, {0, 0, 1, 1}}, dtype());
  const Elements column = Numbers(x_dtype(), {-kNan, kNan, kInf, -kInf});
  const auto bits_at = [&](int64_t width) {
    const Dense y = Multiply(*Build(a), a.rows(), {column.data(), x_dtype(), {4, width, 1, 0}});
    return BitsOf(y.view().Columns(0, 1));
  };
  for (int64_t width : {2, 5, 40}) EXPECT_EQ(bits_at(width), bits_at(1)) << "width " << width;
}

INSTANTIATE_TEST_SUITE_P(Conformance, Layouts, ::testing::ValuesIn(EveryKernel()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Conformance, DeterministicLayouts,
                         ::testing::ValuesIn(EveryKernel(&Kernel::deterministic)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
