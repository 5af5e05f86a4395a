#include <random>
#include <thread>

#include "tests/conformance/product_fixture.h"
#include "tests/conformance/shapes.h"

namespace sparsewire {
namespace {

// For the dtypes that have Inf and NaN.
class FloatProduct : public Product {};

std::vector<Subject> EveryFloatKernel() {
  std::vector<Subject> subjects = EveryKernel();
  std::erase_if(subjects, [](const Subject& each) { return IsInteger(each.dtype); });
  return subjects;
}

TEST_P(Product, GivesAnAnswerWorkedOutByHand) {
  ExpectAtEachWidth(Sparse({{1, 2, 0}, {0, 0, 3}, {0, 0, 0}, {5, 0, 0}}, dtype()), {1, 10, 100},
                    {21, 300, 0, 5});
}

TEST_P(Product, SumsInMoreBitsThanTheValuesHave) {
  ExpectAtEachWidth(Sparse({std::vector<double>(4097, 1)}, dtype()), std::vector<double>(4097, 1),
                    {4097});
  const double large = IsInteger(dtype()) ? 127 : 0xe000;  // Twice this is past f16 and i8.
  ExpectAtEachWidth(Sparse({{large, large, -large}}, dtype()), {1, 1, 1}, {large});
}

TEST_P(Product, MatchesTheReferenceOnEveryShapeAndWidth) {
  for (const Shape& shape : Shapes()) {
    SCOPED_TRACE(shape.name);
    const CanonicalCsr a = shape.Make(dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting({0, 1, 2, 3, 4, 7, 12, 16, 33, 70})) {
      if (width * a.columns() < 1'000'000) ExpectAsTheReference(*plan, a, RandomX(a, width).view());
    }
  }
}

TEST_P(Product, MatchesTheReferenceOnSeededRandomMatrices) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20; ++round) {
    SCOPED_TRACE(round);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const int64_t longest = 1 << below(9);
    const int64_t rows = below(300);
    const CanonicalCsr a = RandomCsr(
        rows, 1 + below(400), [&](int64_t) { return below(longest + 1); }, dtype(), round);
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting({1, 2 + below(40)})) {
      ExpectAsTheReference(*plan, a, RandomX(a, width).view());
    }
  }
}

TEST_P(Product, AppliesAlphaAndBetaWithAStridedC) {
  const Scalar alpha = IsInteger(dtype()) ? -3 : Scalar(-1.5, IsComplex(dtype()) ? 2 : 0);
  const Scalar beta = IsInteger(dtype()) ? 2 : Scalar(0.25, IsComplex(dtype()) ? -1 : 0);
  for (const Shape& shape : Shapes()) {
    if (shape.columns > 10'000) continue;
    SCOPED_TRACE(shape.name);
    const CanonicalCsr a = shape.Make(dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting({1, 6, 37})) {
      const Dense c = RandomDense({a.rows(), width, 2, 2 * a.rows() + 1}, sums(), 3);
      ExpectAsTheReference(*plan, a, RandomX(a, width).view(), {alpha, beta, c.view()});
    }
  }
}

TEST_P(Product, DoesNotReadCWhenBetaIsZero) {
  const CanonicalCsr a = Sparse({{2, 0}, {0, 0}}, dtype());
  for (int64_t width : Fitting({1, 2})) {
    const Dense x = DenseOf({{3, 3}, {1, 1}}, x_dtype());
    const Dense c = IsInteger(dtype()) ? DenseOf({{9, 9}, {9, 9}}, sums())
                                       : DenseOf({{kNan, kNan}, {kInf, kInf}}, sums());
    const Dense y =
        Multiply(*Build(a), 2, x.view().Columns(0, width), {2, 0, c.view().Columns(0, width)});
    EXPECT_EQ(ToRows(y.view().Transposed()), Rows(width, {12, 0}));
  }
}

TEST_P(FloatProduct, LetsInfAndNanReachOnlyTheRowsThatStoreTheirColumn) {
  // A complex product with an infinite factor may have NaN in either part.
  if (IsComplex(dtype()))
    return ExpectAtEachWidth(Sparse({{1, 0}, {0, 2}}, dtype()), {kNan, 3}, {kNan, 6});
  ExpectAtEachWidth(Sparse({{1, 0}, {0, 2}}, dtype()), {3, kNan}, {3, kNan});
  // The short rows lie beside a long one, so any layout pads them.
  ExpectAtEachWidth(
      Sparse({{0, 1, 0, 0, 0, 0}, {1, 1, 1, 1, 1, 0}, {0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 2}},
             dtype()),
      {kNan, 1, kInf, kInf, kInf, kInf}, {1, kNan, 0, kInf});
}

TEST_P(FloatProduct, ConfinesInfAndNanOnEveryShape) {
  for (const Shape& shape : Shapes()) {
    if (shape.columns == 0 || shape.columns > 10'000) continue;
    SCOPED_TRACE(shape.name);
    const CanonicalCsr a = shape.Make(dtype());
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting({1, 3, 8, 40})) {
      // Padding is most likely to point at the first or the last column.
      Rows x = ToRows(RandomX(a, width).view());
      x.front().assign(width, kNan);
      x[x.size() / 2].assign(width, kInf);
      x.back().assign(width, -kInf);
      ExpectAsTheReference(*plan, a, DenseOf(x, x_dtype()).view());
    }
  }
}

TEST_P(FloatProduct, MultipliesAStoredZeroAsIeeeDoes) {
  ExpectAtEachWidth(Must(CanonicalCsr::From(Coo(2, 2, {{0, 0, 0}, {1, 1, 1}}, dtype()))), {kInf, 1},
                    {kNan, 1});
}

TEST_P(FloatProduct, KeepsANanColumnOfXOutOfItsNeighbours) {
  const CanonicalCsr a = Sparse({{1, 2}, {0, 3}}, dtype());
  for (int64_t width : Fitting({3})) {
    const Dense x = DenseOf({{1, kNan, 2}, {1, kNan, 2}}, x_dtype());
    ExpectAsTheReference(*Build(a), a, x.view().Columns(0, width));
  }
  ExpectAtEachWidth(a, {1, 1}, {3, 3});
}

TEST_P(Product, ReachesColumnsPastTheLimitsOfALaunchGrid) {
  const CanonicalCsr a = Sparse({{2, 0}, {0, 3}}, dtype());
  for (int64_t width : Fitting({1, 65536 * 16 + 1})) {
    ExpectAsTheReference(*Build(a), a, RandomX(a, width).view());
  }
}

TEST_P(Product, KeepsPlansApartWhenTheyTakeTurns) {
  const CanonicalCsr p = Shapes().back().Make(dtype());
  const CanonicalCsr q = Sparse({{0, 4}, {5, 0}}, dtype());
  const std::shared_ptr<const Plan> p_plan = Build(p);
  const std::shared_ptr<const Plan> q_plan = Build(q);
  for (int64_t width : Fitting({7, 1, 7, 2, 1, 2})) {
    ExpectAsTheReference(*p_plan, p, RandomX(p, width).view());
    ExpectAsTheReference(*q_plan, q, RandomX(q, width).view());
  }
}

// A step that a kernel ran outside its lane would overtake the backlog, and read too early.
TEST_P(Product, KeepsItsPlaceBehindAnUploadOnABusyLane) {
  // Only a GPU works through a backlog while its caller goes on.
  const int64_t size = GetParam().backend == "cuda" ? 1 << 24 : 1 << 8;
  const WorkspaceMatrix ballast = Poisoned(sums(), Layout::RowMajor(size, 1));
  const auto delay = [&] {
    for (int pass = 0; pass < 16; ++pass) lane().Map(ballast.view, {}, ballast.view);
  };
  const int64_t width = Fitting({4, 1}).front();
  const Dense x = DenseOf(Rows(2, std::vector<double>(width, 1)), x_dtype());
  const WorkspaceMatrix ones = Operand(x.view());
  for (const double factor : {1, 2, 3}) {
    const CanonicalCsr a = Sparse({{factor, 0}, {0, factor}}, dtype());
    const WorkspaceMatrix y = Poisoned(sums(), OperandLayout(sums(), 2, width));
    delay();
    const ResidentCsr resident = lane().Upload(a);
    const std::shared_ptr<const Plan> plan = kernel().build(lane(), resident);
    delay();
    lane().Product(*plan, ones.view, {}, y.view);
    EXPECT_EQ(ToRows(Download(y.view).view()), Rows(2, std::vector<double>(width, factor)));
  }
}

TEST_P(Product, ServesOnePlanFromSeveralLanesAtOnce) {
  const CanonicalCsr a = RandomCsr(
      200, 300, [](int64_t row) { return row; }, dtype(), 5);
  const std::shared_ptr<const Plan> plan = Build(a);
  const int64_t width = Fitting({4, 1}).front();
  const auto use_a_lane = [&](uint64_t seed) {
    const std::unique_ptr<Lane> own = Must(backend().NewLane());
    const Dense x = RandomDense(OperandLayout(x_dtype(), a.columns(), width), x_dtype(), seed);
    const ProductCheck check(a, x.view(), {}, sums());
    for (int round = 0; round < 20; ++round) {
      const WorkspaceMatrix y = own->Allocate(sums(), OperandLayout(sums(), a.rows(), width));
      const Buffer host = backend().staging().Lend(y.memory.size());
      own->Product(*plan, own->Upload(x.view()).view, {}, y.view);
      own->Copy(y.memory.data(), host.data(), host.size());
      ASSERT_OK(own->Wait());
      ASSERT_OK(check.Verify({host.data(), sums(), y.view.layout}));
    }
  };
  std::vector<std::jthread> users;
  for (uint64_t seed = 0; seed < 4; ++seed) users.emplace_back(use_a_lane, seed);
}

INSTANTIATE_TEST_SUITE_P(Conformance, FloatProduct, ::testing::ValuesIn(EveryFloatKernel()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Conformance, Product, ::testing::ValuesIn(EveryKernel()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
