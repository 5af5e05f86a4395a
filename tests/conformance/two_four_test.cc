// The kernels that take only 2:4 matrices.
#include <cmath>

#include "tests/conformance/product_fixture.h"

namespace sparsewire {
namespace {

class TwoFour : public Product {
 protected:
  void SetUp() override {
    Product::SetUp();
    if (IsSkipped()) return;
    if (Build(Sparse({{1, 0, 0, 2}}, dtype())) == nullptr) {
      ASSERT_EQ(GetParam().kernel, "wgmma_sp");
      GTEST_SKIP() << "this GPU is not a Hopper";
    }
  }

  std::vector<DType> ResultDTypes() const {
    std::vector<DType> dtypes(kDTypes.begin(), kDTypes.end());
    std::erase_if(dtypes, [](DType y) { return !IsResultDType(x_dtype(), y) || IsInteger(y); });
    return dtypes;
  }

  // `host` has its operands in host memory.
  void ExpectAsOnTheHost(const Plan& plan, const CanonicalCsr& a, View x, const Epilogue& host,
                         DType result, const Layout& layout) {
    const std::unique_ptr<Backend> cpu = OpenCpuBackend();
    const std::unique_ptr<Lane> cpu_lane = Must(cpu->NewLane());
    const WorkspaceMatrix expected = cpu_lane->Allocate(result, layout);
    cpu_lane->Product(*kReferenceKernel.build(*cpu_lane, cpu_lane->Upload(a)), x, host,
                      expected.view);

    Epilogue epilogue = host;
    std::vector<WorkspaceMatrix> operands = {lane().Upload(host.c)};
    epilogue.c = operands.front().view;
    const auto upload = [&](const void*& vector, int64_t size) {
      if (vector == nullptr) return;
      const View view(static_cast<const std::byte*>(vector), working(), Layout::RowMajor(size, 1));
      vector = operands.emplace_back(lane().Upload(view)).view.data;
    };
    upload(epilogue.scale_per_row, a.rows());
    upload(epilogue.bias_per_row, a.rows());
    upload(epilogue.scale_per_column, x.columns());
    upload(epilogue.bias_per_column, x.columns());
    const WorkspaceMatrix y = Poisoned(result, layout);
    lane().Product(plan, Operand(x).view, epilogue, y.view);

    // An ulp of the result, and a little for the order of adding.
    const double tolerance = result == DType::kBF16  ? 0x1p-7
                             : result == DType::kF16 ? 0x1p-10
                                                     : 1e-4;
    const Rows got = ToRows(Download(y.view).view());
    const Rows wanted = ToRows(expected.view);
    for (size_t i = 0; i < got.size(); ++i) {
      for (size_t j = 0; j < got[i].size(); ++j) {
        ASSERT_NEAR(got[i][j], wanted[i][j], tolerance * (1 + std::abs(wanted[i][j])))
            << "at " << i << ", " << j << " of " << NameOf(result);
      }
    }
  }

  static DType working() { return IsInteger(dtype()) ? DType::kF64 : DType::kF32; }

  // Keeps sums near 1, where the activations differ.
  static double alpha() { return IsInteger(dtype()) ? 0x1p-15 : 0.5; }
};

TEST_P(TwoFour, GivesAnAnswerWorkedOutByHand) {
  ExpectAtEachWidth(Sparse({{1, 2, 0, 0, 3}, {0, 4, 0, 5, 0}}, dtype()), {1, 10, 100, 20, 2},
                    {27, 140});
}

TEST_P(TwoFour, TakesASingleRowOfOneOrTwoGroups) {
  ExpectAtEachWidth(Sparse({{1, 0, 2, 0}}, dtype()), {1, 10, 100, 20}, {201});
  ExpectAtEachWidth(Sparse({{1, 0, 2, 0, 3, 4}}, dtype()), {1, 10, 100, 20, 2, 5}, {227});
}

TEST_P(TwoFour, DeclinesAMatrixThatIsNot) {
  EXPECT_EQ(Build(Sparse({{1, 2, 3, 0, 0, 0, 0, 4}}, dtype())), nullptr);
  EXPECT_EQ(Build(Sparse({{1, 2, 3, 0}, {1, 0, 0, 0}}, dtype())), nullptr);
  EXPECT_EQ(Build(Sparse({{1, 2, 0, 0, 0, 0, 0}}, dtype())), nullptr);
  EXPECT_EQ(Build(Sparse({{0, 0}}, dtype())), nullptr);
}

TEST_P(TwoFour, MatchesTheReferenceOnRaggedShapes) {
  for (const auto& [rows, columns] : std::vector<std::pair<int64_t, int64_t>>{
           {5, 1}, {7, 2}, {16, 3}, {64, 64}, {65, 129}, {130, 250}, {300, 67}}) {
    SCOPED_TRACE(absl::StrCat(rows, " x ", columns));
    const CanonicalCsr a = RandomTwoFour(rows, columns, dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : {1, 2, 7, 16, 17, 64, 70, 131}) {
      ExpectAsTheReference(*plan, a, RandomX(a, width).view());
    }
  }
}

TEST_P(TwoFour, IsRightInEveryVariant) {
  const CanonicalCsr a = RandomTwoFour(300, 2100, dtype());
  const std::shared_ptr<const Plan> plan = Build(a);
  for (int64_t width : {3, 40, 130}) {
    const Dense x = RandomX(a, width);
    const ProductCheck check(a, x.view(), {}, sums());
    for (int number = 1; const auto& variant : plan->Variants(width)) {
      EXPECT_OK(check.Verify(Multiply(*variant, a.rows(), x.view()).view()))
          << "variant " << number++ << " at width " << width;
    }
  }
}

TEST_P(TwoFour, IsRightWithMoreTilesThanAGpuRunsAtOnce) {
  const CanonicalCsr a = RandomTwoFour(2200, 8, dtype());
  const Dense x = RandomX(a, 2300);
  EXPECT_OK(
      ProductCheck(a, x.view(), {}, sums()).Verify(Multiply(*Build(a), a.rows(), x.view()).view()));
}

TEST_P(TwoFour, LetsInfAndNanReachOnlyTheRowsThatStoreTheirColumn) {
  if (IsInteger(dtype())) return;
  const CanonicalCsr a = RandomTwoFour(70, 71, dtype());
  for (int64_t width : {1, 8, 40}) {
    Rows x = ToRows(RandomX(a, width).view());
    x.front().assign(width, kNan);
    x[35].assign(width, kInf);
    x.back().assign(width, -kInf);
    ExpectAsTheReference(*Build(a), a, DenseOf(x, x_dtype()).view());
  }
}

TEST_P(TwoFour, AppliesEveryActivationAndGate) {
  // A concatenated gate is fused unless there are 70 rows. Only 24 columns are stored aligned.
  for (const auto& [rows, width] : {std::pair{70, 37}, std::pair{256, 9}, std::pair{768, 24}}) {
    const CanonicalCsr a = RandomTwoFour(rows, 200, dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    const Dense x = RandomX(a, width);
    const Dense bias = RandomDense(Layout::RowMajor(rows, 1), working(), 5);
    const Epilogue affine = {.alpha = alpha(), .bias_per_row = bias.view().data};
    const DType result = UsualResultDType(x_dtype()) == DType::kI32 ? DType::kF16 : x_dtype();
    for (int number = 1; number <= static_cast<int>(Activation::kTanh); ++number) {
      SCOPED_TRACE(absl::StrCat("activation ", number));
      Epilogue epilogue = affine;
      epilogue.activation = static_cast<Activation>(number);
      ExpectAsOnTheHost(*plan, a, x.view(), epilogue, result, OperandLayout(result, rows, width));
    }
    for (int number = 1; number <= static_cast<int>(Gate::kSwigluOai); ++number) {
      for (const Pairing pairing : {Pairing::kInterleaved, Pairing::kConcatenated}) {
        SCOPED_TRACE(absl::StrCat("gate ", number, ", pairing ", pairing));
        Epilogue epilogue = affine;
        epilogue.gate = static_cast<Gate>(number);
        epilogue.pairing = pairing;
        ExpectAsOnTheHost(*plan, a, x.view(), epilogue, result,
                          OperandLayout(result, rows / 2, width));
      }
    }
  }
}

TEST_P(TwoFour, AppliesScalesBiasesAndCInEveryResultDTypeAndOrder) {
  constexpr int64_t kRows = 256;
  constexpr int64_t kWidth = 75;
  const CanonicalCsr a = RandomTwoFour(kRows, 90, dtype());
  const std::shared_ptr<const Plan> plan = Build(a);
  const Dense x = RandomX(a, kWidth);
  const Dense vectors = RandomDense(Layout::RowMajor(4, kRows), working(), 6);
  const auto vector = [&](int64_t number) { return vectors.view().Rows(number, 1).data; };
  for (const DType result : ResultDTypes()) {
    const Dense c = RandomDense({kRows, kWidth, 2, 2 * kRows + 1}, result, 3);
    Epilogue epilogue = {alpha(), -0.75, c.view(), vector(0), vector(1), vector(2), vector(3)};
    epilogue.pairing = Pairing::kConcatenated;
    for (const Gate gate : {Gate::kNone, Gate::kSwiglu}) {
      epilogue.gate = gate;
      for (const Order order : {Order::kRowMajor, Order::kColumnMajor}) {
        ExpectAsOnTheHost(*plan, a, x.view(), epilogue, result,
                          Layout::In(order, {kRows / epilogue.rows_per_result(), kWidth}));
      }
    }
  }
}

TEST_P(TwoFour, WaitsForTheProductThatMakesItsX) {
  if (IsInteger(dtype())) return;
  // The matrix turns the rows of x round by four places, so enough products bring them back.
  constexpr int64_t kSize = 1024;
  std::vector<Entry> entries;
  for (int64_t row = 0; row < kSize; ++row) {
    for (int64_t column = 0; column < kSize; column += 2) {
      const int64_t from = (row + 4) % kSize;
      entries.push_back({row, column + from % 2, column / 2 == from / 2 ? 1.0 : 0.0});
    }
  }
  const CanonicalCsr shift = Must(CanonicalCsr::From(Coo(kSize, kSize, entries, dtype())));
  const std::shared_ptr<const Plan> plan = Build(shift);
  const Dense start = RandomX(shift, 16);
  WorkspaceMatrix x = Operand(start.view());
  WorkspaceMatrix y = Poisoned(x_dtype(), x.view.layout);
  for (int64_t moved = 0; moved < kSize; moved += 4, std::swap(x, y)) {
    lane().Product(*plan, x.view, {}, y.view);
  }
  EXPECT_EQ(ToRows(Download(x.view).view()), ToRows(start.view()));
}

std::vector<Subject> EveryTwoFourKernel() {
  std::vector<Subject> subjects = EveryKernel(&Kernel::two_four_only);
  std::erase_if(subjects, [](const Subject& each) {
    return !IsShortFloat(each.dtype) && each.dtype != DType::kI8;
  });
  return subjects;
}

INSTANTIATE_TEST_SUITE_P(Conformance, TwoFour, ::testing::ValuesIn(EveryTwoFourKernel()),
                         ::testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TwoFour);

}  // namespace
}  // namespace sparsewire
