#include "server/ops/iteration/solve.h"

#include <atomic>
#include <complex>
#include <random>
#include <thread>

#include "core/cast.h"
#include "tests/server/ops/computing.h"

namespace sparsewire {
namespace {

using enum DType;
using enum SolveMethod;
using Number = std::complex<double>;
using ::testing::DoubleNear;
using ::testing::ElementsAre;

// Dominated by a diagonal of very uneven size, and Hermitian if it is for CG.
CanonicalCsr System(int64_t order, SolveMethod method, DType dtype) {
  std::mt19937_64 random(order);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  std::vector<Scalar> values;
  const auto add = [&](int64_t i, int64_t j, Scalar value) {
    rows.push_back(i);
    columns.push_back(j);
    values.push_back({value.real, IsComplex(dtype) ? value.imag : 0});
  };
  for (int64_t i = 0; i < order; ++i) {
    add(i, i, {6.0 + static_cast<double>(i % 17 * 9), method == kCg ? 0 : 3.0});
    for (const int64_t step : {1, 7}) {
      if (i + step >= order) continue;
      const Scalar value = {uniform(random), uniform(random)};
      add(i, i + step, value);
      add(i + step, i, method == kCg ? Conjugate(value) : Scalar(uniform(random), 0.5));
    }
  }
  return Must(
      CanonicalCsr::From(CooArray(order, order, Elements::Borrow(rows), Elements::Borrow(columns),
                                  Must(CastElements(Elements::Borrow(values), dtype)))));
}

std::vector<Number> NumbersOf(const Elements& elements) {
  std::vector<Number> numbers;
  const Elements wide = Must(CastElements(elements, kC128));
  for (const Scalar each : wide.As<Scalar>()) numbers.emplace_back(each.real, each.imag);
  return numbers;
}

// |b - op(A) x| / |b| of each column, in f64.
std::vector<double> Residuals(const CanonicalCsr& a, Op op, const Dense& b, const Array& x) {
  const int64_t width = b.array().columns();
  const std::vector<Number> values = NumbersOf(a.values());
  const std::vector<Number> xs = NumbersOf(x.values);
  const std::vector<Number> bs = NumbersOf(b.Packed().array().values);
  std::vector<Number> r = bs;
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int32_t at = a.offsets()[i]; at < a.offsets()[i + 1]; ++at) {
      const int64_t j = a.column_indices()[at];
      const Number value = op == Op::kAdjoint ? std::conj(values[at]) : values[at];
      for (int64_t k = 0; k < width; ++k) {
        r[(op == Op::kNone ? i : j) * width + k] -=
            value * xs[(op == Op::kNone ? j : i) * width + k];
      }
    }
  }
  std::vector<double> residuals(width);
  std::vector<double> norms(width);
  for (size_t at = 0; at < r.size(); ++at) {
    residuals[at % width] = std::hypot(residuals[at % width], std::abs(r[at]));
    norms[at % width] = std::hypot(norms[at % width], std::abs(bs[at]));
  }
  for (int64_t k = 0; k < width; ++k) residuals[k] /= norms[k];
  return residuals;
}

Array Vector(const std::vector<double>& numbers, DType dtype = kF64) {
  return {.shape = {std::ssize(numbers)}, .values = Numbers(dtype, numbers)};
}

// Too ill-conditioned to converge soon.
CanonicalCsr Line(int64_t order, DType dtype = kF64) {
  std::vector<Entry> entries = {{0, 0, 2}};
  for (int64_t i = 1; i < order; ++i)
    entries.insert(entries.end(), {{i, i, 2}, {i, i - 1, -1}, {i - 1, i, -1}});
  return Must(CanonicalCsr::From(Coo(order, order, entries, dtype)));
}

class Solves : public Computing {
 protected:
  OpResult Run(SolveInputs request) { return Must(Start(std::move(request)).get()); }

  // Returns the most iterations of any column.
  int64_t ExpectSolved(const CanonicalCsr& a, const Dense& b, SolveSettings settings,
                       Op op = Op::kNone) {
    const bool single = SizeOf(b.dtype()) == (IsComplex(b.dtype()) ? 8 : 4);
    const double rounding = single ? 1e-6 : 1e-14;
    const OpResult result = Run({a.array(), op, b.array(), {}, settings});
    const std::vector<double> residuals = Residuals(a, op, b, std::get<Array>(result.value));
    EXPECT_EQ(result.convergence.size(), residuals.size());
    int64_t most = 0;
    for (size_t k = 0; const Convergence& each : result.convergence) {
      EXPECT_EQ(each.stop, Stop::kConverged);
      EXPECT_LE(each.residual, settings.rtol.value_or(single ? 1e-5 : 1e-8));
      EXPECT_NEAR(each.residual, residuals[k++], rounding);
      most = std::max(most, each.iterations);
    }
    return most;
  }
};

TEST_P(Solves, EachMethodMeetsTheTrueResidualInEachDTypeAndSoonerWithJacobi) {
  for (const SolveMethod method : kSolveMethods) {
    for (const DType dtype : {kF32, kF64, kC64, kC128}) {
      SCOPED_TRACE(absl::StrCat(NameOf(method), " ", NameOf(dtype)));
      const CanonicalCsr a = System(301, method, dtype);
      for (const auto& [width, op] :
           {std::pair(1, Op::kNone), {5, Op::kTranspose}, {3, Op::kAdjoint}}) {
        const Dense b = RandomDense(Layout::ColumnMajor(301, width), dtype, width);
        EXPECT_LT(ExpectSolved(a, b, {method, Preconditioner::kJacobi}, op),
                  ExpectSolved(a, b, {method}, op));
      }
    }
  }
}

TEST_P(Solves, TakesASixteenBitMatrixInF32) {
  ExpectSolved(System(50, kCg, kF16), RandomDense(Layout::RowMajor(50, 2), kF32, 1), {});
}

TEST_P(Solves, TakesVectorsOfManyParts) {
  ExpectSolved(System(40'001, kCg, kF32), RandomDense(Layout::RowMajor(40'001, 1), kF32, 1),
               {kCg, Preconditioner::kJacobi});
}

// Iterations may hold 1 MiB, so these go a few at a time.
TEST_P(Solves, TakesMoreColumnsThanItCanHoldAtOnce) {
  ExpectSolved(System(40, kBicgstab, kF64), RandomDense({40, 131, 140, 1}, kF64, 1), {kBicgstab});
}

TEST_P(Solves, CgTakesAsManyStepsAsTheMatrixHasEigenvalues) {
  const OpResult result =
      Run({Sparse({{1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}, {0, 0, 0, 4}}).array(),
           {},
           Vector({1, 1, 1, 1})});
  EXPECT_EQ(result.convergence[0].iterations, 3);
  EXPECT_THAT(ToDoubles(std::get<Array>(result.value).values),
              ::testing::Pointwise(DoubleNear(1e-14), {1.0, 0.5, 0.5, 0.25}));
}

TEST_P(Solves, EachColumnStopsByItself) {
  const Array b = DenseOf({{0, 2, 1, 2}, {0, 0, 1, 4}}).array();
  const Array x0 = DenseOf({{7, 0, 0, 1}, {7, 0, 0, 1}}).array();
  const OpResult result = Run({Sparse({{2, 0}, {0, 4}}).array(), {}, b, x0});
  std::vector<int64_t> iterations;
  for (const Convergence& each : result.convergence) iterations.push_back(each.iterations);
  EXPECT_THAT(iterations, ElementsAre(0, 1, 2, 0));
  EXPECT_OK(CheckConverged(result.convergence, ""));
  EXPECT_THAT(ToDoubles(std::get<Array>(result.value).values),
              ::testing::Pointwise(DoubleNear(1e-14), {0.0, 1.0, 0.5, 1.0, 0.0, 0.0, 0.25, 1.0}));
}

TEST_P(Solves, TheSizeOfBDoesNotMatter) {
  for (const auto& [dtype, size] :
       {std::pair(kF64, 1e-300), {kF64, 1e300}, {kF32, 1e-30}, {kF32, 1e35}}) {
    for (const SolveMethod method : kSolveMethods) {
      ExpectSolved(System(3, method, dtype), DenseOf({{size, 1}, {-size, 2}, {size / 3, 3}}, dtype),
                   {method});
    }
  }
}

TEST_P(Solves, TheSizeOfADoesNotMatter) {
  for (const double size : {1e-170, 1e170}) {
    for (const SolveMethod method : kSolveMethods) {
      ExpectSolved(Sparse({{2 * size, size, 0}, {size, 3 * size, size}, {0, size, 5 * size}}),
                   DenseOf({{1}, {2}, {7}}), {method});
    }
  }
}

TEST_P(Solves, NeverCallsAFailureConvergence) {
  const auto ending = [&](const CanonicalCsr& a, const Array& b, SolveSettings settings) {
    const Convergence convergence = Run({a.array(), {}, b, {}, settings}).convergence.at(0);
    EXPECT_FALSE(convergence.residual <= settings.rtol.value_or(1e-8));
    return convergence;
  };
  const Array ones = Vector(std::vector<double>(200, 1));
  for (const SolveMethod method : kSolveMethods) {
    SCOPED_TRACE(NameOf(method));
    const Convergence capped = ending(Line(200), ones, {.method = method, .max_iterations = 7});
    EXPECT_EQ(capped.stop, Stop::kMaxIterations);
    EXPECT_EQ(capped.iterations, 7);
    EXPECT_EQ(ending(Line(200), ones, {.method = method, .max_iterations = 0}).residual, 1);
    EXPECT_EQ(ending(Sparse({{0, 1}, {1, 0}}), Vector({1, 0}), {method}).stop, Stop::kBreakdown);
    EXPECT_EQ(ending(Sparse({{1, 0}, {0, 0}}), Vector({0, 1}), {method}).stop, Stop::kBreakdown);
    EXPECT_EQ(ending(Sparse({{1, NAN}, {0, 1}}), Vector({1, 1}), {method}).stop, Stop::kBreakdown);
    // The answers are 1e450 and 1e-450.
    EXPECT_EQ(ending(Sparse({{1e-150}}), Vector({1e300}), {method}).stop, Stop::kBreakdown);
    EXPECT_EQ(ending(Sparse({{1e150}}), Vector({1e-300}), {method}).stop, Stop::kStagnated);
    // Half of the answer underflows.
    EXPECT_EQ(ending(Sparse({{1, 0}, {0, 1e200}}), Vector({1e-200, 1e-200}),
                     {method, Preconditioner::kJacobi})
                  .stop,
              Stop::kStagnated);
    // The recurrence passes this tolerance, but no x of f32 does.
    const Array b = RandomDense(Layout::RowMajor(301, 1), kF32, 1).array();
    EXPECT_EQ(ending(System(301, method, kF32), b, {.method = method, .rtol = 1e-10}).stop,
              Stop::kStagnated);
  }
}

TEST_P(Solves, StoresOnlyWhatHasConvergedUnlessToldOtherwise) {
  SolveInputs request = {
      Line(9).array(), {}, Vector(std::vector<double>(9, 1)), {}, {.max_iterations = 1}};
  const Delivery as_x = {.store_as = Destination{"x"}};
  EXPECT_THAT(Start(request, as_x).get(), Fails(reason::kNotConverged, "reached max_iterations"));
  EXPECT_THAT(rig_->catalog.Open({"x"}), Fails(reason::kNameNotFound, ""));
  request.store_unconverged = true;
  EXPECT_EQ(Must(Start(request, as_x).get()).convergence.at(0).stop, Stop::kMaxIterations);
  EXPECT_OK(rig_->catalog.Open({"x"}).status());
}

TEST_P(Solves, AnEmptySystemHasConverged) {
  EXPECT_EQ(Run({Coo(0, 0, {}), {}, Vector({})}).convergence.size(), 1);
  EXPECT_TRUE(Run({Line(2).array(), {}, Array{.shape = {2, 0}, .values = Numbers(kF64, {})}})
                  .convergence.empty());
}

TEST_P(Solves, ALongOneYieldsTheLaneAndStopsWhenItsCallerLeaves) {
  struct Leaver : PatientCaller {
    using PatientCaller::PatientCaller;
    bool has_left() const override { return ++asked > 0 && left; }
    mutable std::atomic<int> asked = 0;
    std::atomic<bool> left = false;
  };
  // A rotation, on which CG neither converges nor breaks down.
  std::vector<Entry> entries;
  for (int64_t i = 0; i < 12'000; ++i)
    entries.insert(entries.end(), {{i, i, 1}, {i, (i + 1) % 12'000, -1}});
  const SolveInputs endless = {Coo(12'000, 12'000, entries),
                               {},
                               RandomDense(Layout::RowMajor(12'000, 1), kF64, 1).array(),
                               {},
                               {.rtol = 0, .max_iterations = kSaturated}};
  const auto caller = std::make_shared<Leaver>(rig_->admission);
  Pending pending = Start(endless, {}, caller);
  while (caller->asked < 3) std::this_thread::yield();

  EXPECT_EQ(Answer(Start({Sparse({{3}}).array(), {}, Vector({2})}).get()), (Rows{{6}}));
  EXPECT_THAT(Start(endless).get(), Fails(reason::kOverloaded, "other iterations"));
  caller->left = true;
  EXPECT_THAT(pending.get(), Fails(reason::kAbandoned, ""));
  EXPECT_EQ(rig_->backend->budgets().iterations.used(), 0);
  EXPECT_EQ(rig_->backend->budgets().workspace.used(), 0);
}

TEST_P(Solves, RefusalsNameThePlace) {
  Store(Sparse({{1, 2, 0}, {2, 0, 1}, {0, 1, 0}}));
  const Reference a = {"a"};
  const Array b = Vector({1, 2, 3});
  const auto expect = [&](SolveInputs request, Reason reason, const char* text) {
    EXPECT_THAT(Start(std::move(request)).get(), Fails(reason, text));
  };
  expect({Sparse({{1, 2}}).array(), {}, b}, reason::kShapeMismatch,
         "a is 1 x 2, but must be one square matrix");
  expect({a, {}, b, {}, {kCg, Preconditioner::kJacobi}}, reason::kInvalidField,
         R"("a"[1, 1] is 0, but the Jacobi)");
  expect({a, {}, Vector({1, 2})}, reason::kShapeMismatch, "b is 2, but");
  expect({a, {}, Vector({1, 2, 3}, kF32)}, reason::kDTypeMismatch, "b must be f64");
  expect({a, {}, DenseOf({{1, 1}, {1, 1}, {1, NAN}}).array()}, reason::kInvalidField,
         "b[2, 1] is nan");
  expect({a, {}, b, Vector({0, INFINITY, 0})}, reason::kInvalidField, "x0[1] is inf");
  expect({a, {}, b, Vector({0})}, reason::kShapeMismatch, "x0 is 1, but b is 3");
  expect({a, {}, b, Vector({0, 0, 0}, kF32)}, reason::kDTypeMismatch, "x0 is f32");
  expect({a, {}, b, {}, {.rtol = NAN}}, reason::kInvalidField, "rtol is nan");
  expect({a, {}, b, {}, {.max_iterations = -1}}, reason::kInvalidField, "max_iterations is -1");
  expect({Sparse({{1}}, kI8).array(), {}, Vector({1}, kI8)}, reason::kDTypeMismatch, "a is i8");
  const Array wide = {
      .shape = {3, kMaxIterated + 1}, .strides = {0, 0}, .values = Numbers(kF64, {1})};
  expect({a, {}, wide}, reason::kTooLarge, "at most 65536 columns");
  expect({Coo(30'000, 30'000, {}), {}, Vector(std::vector<double>(30'000))}, reason::kTooLarge,
         "a quarter of the workspace");
}

INSTANTIATE_TEST_SUITE_P(Backends, Solves, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
