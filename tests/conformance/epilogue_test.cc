// Every part of the epilogue, through every kernel and through Map.
#include <cmath>

#include "tests/conformance/product_fixture.h"
#include "tests/conformance/shapes.h"
#include "tests/support/epilogues.h"

namespace sparsewire {
namespace {

using Stated = StatedEpilogue<Dense>;

class Finishing : public Product {
 protected:
  // Has `run(epilogue, y)` write a y in each order, and holds that to epilogue(a x).
  void ExpectRight(const CanonicalCsr& a, View x, const Stated& stated, const auto& run) {
    const DType result = *stated.dtype;
    const ProductCheck check(a, x, Plain(stated), result);
    std::vector<WorkspaceMatrix> operands;
    const Epilogue epilogue = Plain(stated, 0, [&](View host) -> View {
      return operands.emplace_back(lane().Upload(host)).view;
    });
    const int64_t rows = a.rows() / epilogue.rows_per_result();
    for (const Layout& layout :
         {OperandLayout(result, rows, x.columns()), Layout::RowMajor(rows, x.columns()),
          Layout::ColumnMajor(rows, x.columns())}) {
      const WorkspaceMatrix y = Poisoned(result, layout);
      run(epilogue, y.view);
      ASSERT_OK(check.Verify(Download(y.view).view()))
          << TextOf(stated) << ", " << x.columns() << " wide, row stride " << layout.row_stride;
    }
  }

  // Each operand alone, and then all of them with each ending.
  static std::vector<Stated> Epilogues(int64_t rows, int64_t columns, DType result) {
    const Stated full = FullEpilogue(rows, columns, sums(), result);
    std::vector<Stated> all = WithEachEnding(full);
    for (size_t i = 0; i < kEpilogueFields.size(); ++i) {
      all.push_back({.alpha = full.alpha, .beta = i == 0 ? full.beta : 0, .dtype = result});
      *all.back().operands()[i] = *full.operands()[i];
    }
    return all;
  }

  static Dense ModestX(int64_t rows, int64_t width) {
    return ModestDense(Layout::RowMajor(rows, width), x_dtype(), width);
  }
};

class FusedEpilogue : public Finishing {
 protected:
  void ExpectProducts(const CanonicalCsr& a, const Plan& plan, int64_t width,
                      const std::vector<Stated>& epilogues) {
    const Dense x = ModestX(a.columns(), width);
    const WorkspaceMatrix operand = Operand(x.view());
    for (const Stated& stated : epilogues) {
      ExpectRight(a, x.view(), stated, [&](const Epilogue& epilogue, MutableView y) {
        lane().Product(plan, operand.view, epilogue, y);
      });
    }
  }
};

TEST_P(FusedEpilogue, HasEveryPartAndEndingInEveryDTypeAndOrder) {
  const CanonicalCsr a = RandomCsr(
      38, 21, [](int64_t row) { return row % 9; }, dtype(), 1);
  const std::shared_ptr<const Plan> plan = Build(a);
  for (const DType result : kDTypes) {
    if (!IsResultDType(x_dtype(), result)) continue;
    for (const int64_t width : Fitting({1, 5})) {
      ExpectProducts(a, *plan, width, Epilogues(a.rows(), width, result));
    }
  }
}

TEST_P(FusedEpilogue, IsAppliedOnceToRowsThatAreCutOrEmpty) {
  for (const Shape& shape : Shapes()) {
    if (shape.columns > 10'000) continue;
    SCOPED_TRACE(shape.name);
    const CanonicalCsr a = shape.Make(dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    for (const int64_t width : Fitting({1, 3})) {
      Stated stated = FullEpilogue(a.rows(), width, sums(), sums());
      if (!IsComplex(dtype())) {
        stated.activation = IsInteger(dtype()) ? Activation::kRelu : Activation::kSilu;
      }
      ExpectProducts(a, *plan, width, {stated});
    }
  }
}

TEST_P(FusedEpilogue, GivesEachPassOverAWideXItsOwnColumnsOfTheVectors) {
  const CanonicalCsr a = Mesh(3, 2, dtype());
  const std::shared_ptr<const Plan> plan = Build(a);
  for (const int64_t width : Fitting({301})) {
    ExpectProducts(a, *plan, width, {FullEpilogue(a.rows(), width, sums(), sums())});
  }
}

class MappedEpilogue : public Finishing {};

TEST_P(MappedEpilogue, HasEveryPartAndEndingInEveryDTypeAndOrder) {
  constexpr int64_t kRows = 14;
  Rows ones(kRows, std::vector<double>(kRows));
  for (int64_t i = 0; i < kRows; ++i) ones[i][i] = 1;
  const CanonicalCsr identity = Sparse(ones, dtype());
  for (const DType result : kDTypes) {
    if (!Maps(dtype(), result) || result == DType::kI8) continue;
    for (const Layout& layout : {Layout::RowMajor(kRows, 1), Layout::ColumnMajor(kRows, 7),
                                 Layout{kRows, 3, 9, 2}, Layout{kRows, 4, 0, 1}}) {
      const Dense p = RandomDense(layout, dtype(), 1);
      const WorkspaceMatrix uploaded = lane().Upload(p.view());
      for (const Stated& stated : Epilogues(kRows, layout.columns, result)) {
        ExpectRight(identity, p.view(), stated, [&](const Epilogue& epilogue, MutableView y) {
          lane().Map(uploaded.view, epilogue, y);
        });
      }
    }
  }
}

// For f32 and f64, which have functions of their own on each back end.
class Endings : public Conformance {
 protected:
  std::vector<double> Of(const Epilogue& epilogue, const Rows& rows) {
    const Dense p = DenseOf(rows, dtype());
    const WorkspaceMatrix y = Poisoned(dtype(), Layout::RowMajor(1, p.view().columns()));
    lane().Map(lane().Upload(p.view()).view, epilogue, y.view);
    return ToRows(Download(y.view).view())[0];
  }

  static auto Near(const std::vector<double>& numbers) {
    return ::testing::Pointwise(::testing::DoubleNear(4e-6), numbers);
  }
};

TEST_P(Endings, GiveTheValuesOfTheirFormulas) {
  const auto activated = [&](Activation each) { return Of({.activation = each}, {{-1, 2}}); };
  EXPECT_THAT(activated(Activation::kRelu), Near({0, 2}));
  EXPECT_THAT(activated(Activation::kReluSq), Near({0, 4}));
  EXPECT_THAT(activated(Activation::kGelu), Near({-0.1586553, 1.9544997}));
  EXPECT_THAT(activated(Activation::kGeluTanh), Near({-0.1588080, 1.9545977}));
  EXPECT_THAT(activated(Activation::kSilu), Near({-0.2689414, 1.7615942}));
  EXPECT_THAT(activated(Activation::kTanh), Near({-0.7615942, 0.9640276}));
  const auto gated = [&](Gate each) { return Of({.gate = each}, {{-1, 2}, {2, 0.5}}); };
  EXPECT_THAT(gated(Gate::kGlu), Near({0.5378828, 0.4403985}));
  EXPECT_THAT(gated(Gate::kSwiglu), Near({-0.5378828, 0.8807971}));
  EXPECT_THAT(gated(Gate::kReglu), Near({0, 1}));
  EXPECT_THAT(gated(Gate::kGeglu), Near({-0.3176160, 0.9772988}));
  EXPECT_THAT(gated(Gate::kSwigluOai), Near({-0.4626127, 2.9034879}));
}

TEST_P(Endings, ReachTheirLimitsWithoutOverflow) {
  for (const double z : {0x1p7, 0x1p10, 0x1p60, 0x1p127}) {
    for (const Activation each : {Activation::kGelu, Activation::kGeluTanh, Activation::kSilu}) {
      EXPECT_THAT(Of({.activation = each}, {{-z, z}}), Near({0, z})) << NameOf(each);
    }
    EXPECT_THAT(Of({.activation = Activation::kTanh}, {{-z, z}}), Near({-1, 1}));
    for (const Gate each : kGates) {
      const double u = each == Gate::kSwigluOai ? 0 : 1;
      EXPECT_THAT(Of({.gate = each}, {{-z, z}, {u, u}}), Near({0, each == Gate::kGlu ? 1 : z}))
          << NameOf(each);
    }
  }
}

TEST_P(Endings, KeepANanUnlessTheyAreRelus) {
  for (const Activation each : kActivations) {
    const double y = Of({.activation = each}, {{kNan}})[0];
    EXPECT_TRUE(IsIntegral(each) ? y == 0 : std::isnan(y)) << NameOf(each) << " gave " << y;
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, FusedEpilogue, ::testing::ValuesIn(EveryKernel()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Conformance, MappedEpilogue, ::testing::ValuesIn(EveryBackend()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Conformance, Endings,
                         ::testing::Values(Subject{"cpu", "", DType::kF32},
                                           Subject{"cpu", "", DType::kF64},
                                           Subject{"cuda", "", DType::kF32},
                                           Subject{"cuda", "", DType::kF64}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
