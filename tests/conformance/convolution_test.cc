// Products with a window, and sampled ones.
#include <set>

#include "tests/conformance/product_fixture.h"
#include "tests/support/convolutions.h"
#include "tests/support/epilogues.h"

namespace sparsewire {
namespace {

using enum ConvKind;

constexpr ConvGeometry kSame = {.same_padding = true};

std::vector<Subject> OfRealFloats(std::vector<Subject> subjects) {
  std::erase_if(subjects, [](const Subject& each) {
    const bool tensor_cores = each.kernel.ends_with("_sp");
    return IsInteger(each.dtype) || IsComplex(each.dtype) ||
           (tensor_cores && (!IsShortFloat(each.dtype) || each.x_dtype != each.dtype));
  });
  return subjects;
}

Dense With(const Dense& images, int64_t row, int64_t column, double number) {
  Rows rows = ToRows(images.view());
  rows[row][column] = number;
  return DenseOf(rows, images.dtype());
}

class Convolving : public Product {
 protected:
  void SetUp() override {
    Product::SetUp();
    if (IsSkipped()) return;
    if (Build(Sparse({{1, 0, 0, 2}}, dtype())) == nullptr) GTEST_SKIP() << "this is not a Hopper";
  }

  bool is_general() { return kernel().instant; }
  bool copies_pixels() { return GetParam().kernel == "wgmma_sp"; }

  std::vector<ConvKind> Kinds() {
    return is_general() ? std::vector{kFprop, kDgrad} : std::vector{kFprop};
  }

  ConvCase RandomCase(const ConvShape& shape, uint64_t seed = 0) {
    const MatrixShape filter = shape.filter();
    const auto length = [&](int64_t row) { return (row + 1) * 7919 % (filter.columns + 1); };
    return {shape,
            is_general() ? RandomCsr(filter.rows, filter.columns, length, dtype(), seed)
                         : RandomTwoFour(filter.rows, filter.columns, dtype()),
            x_dtype(), seed};
  }

  std::shared_ptr<const Plan> PlanFor(const ConvCase& conv, ConvKind kind) {
    return Build(kind == kDgrad ? conv.filter.Transposed() : conv.filter);
  }

  static Window WindowOf(const ConvCase& conv, ConvKind kind) {
    return Window::Of(conv.shape, kind, (kind == kDgrad ? conv.dy : conv.x).view());
  }

  // Images, row-major. They start as NaN, so an element that is left unwritten shows.
  Dense Convolve(const Plan& plan, Window x, MatrixShape result, DType dtype,
                 const Epilogue& epilogue = {}) {
    EXPECT_TRUE(plan.Takes(x));
    const WorkspaceMatrix images = lane().Upload(x.images);
    x.images = images.view;
    const WorkspaceMatrix y = Poisoned(dtype, Layout::In(Order::kRowMajor, result));
    // Whatever a kernel asked for now would be refused.
    ByteBudget& workspace = backend().budgets().workspace;
    const auto all_the_rest = workspace.Reserve(workspace.limit() - workspace.used());
    if (plan.Takes(x)) lane().Product(plan, x, epilogue, y.view.Transposed());
    return Download(y.view);
  }

  void ExpectRight(const Plan& plan, const ConvCase& conv, ConvKind kind, DType result,
                   int32_t split_hint = 0) {
    Window x = WindowOf(conv, kind);
    x.split_hint = split_hint;
    const MatrixShape shape = kind == kDgrad ? conv.shape.x() : conv.shape.y();
    EXPECT_OK(conv.Verify(kind, Convolve(plan, x, shape, result).view()));
  }

  void ExpectRight(const ConvCase& conv) {
    for (const ConvKind kind : Kinds()) {
      const std::shared_ptr<const Plan> plan = PlanFor(conv, kind);
      for (const DType result : std::set{x_dtype(), sums()}) ExpectRight(*plan, conv, kind, result);
    }
  }
};

TEST_P(Convolving, AgreesWithADirectLoopOnAnyGeometry) {
  for (uint64_t seed = 0; seed < 36; ++seed) {
    ConvShape shape = RandomConvShape(seed, copies_pixels() ? 64 : seed % 3 == 0 ? 8 : 1);
    if (copies_pixels()) shape.groups = 1;
    // A 2:4 matrix of under three columns may have no entry, and is then declined.
    if (is_general() || shape.filter().columns > 2) ExpectRight(RandomCase(shape, seed));
  }
}

TEST_P(Convolving, TakesFiltersAndImagesOfManyTiles) {
  ExpectRight(RandomCase(ConvShapeOf({2, 7, 15, 136}, 264, 1)));
  ExpectRight(
      RandomCase(ConvShapeOf({2, 13, 7, 64}, 131, 3, {.stride = {2, 1}, .padding = {1, 1}})));
  // More tiles than a GPU runs at once.
  if (GetParam().backend == "cuda") ExpectRight(RandomCase(ConvShapeOf({2, 250, 131, 8}, 8, 1)));
}

TEST_P(Convolving, KeepsGroupsApartWhereverTheyCutATile) {
  if (copies_pixels()) GTEST_SKIP() << "it takes one group";
  for (const auto& [groups, each] : {std::pair(3, 50), {2, 136}, {4, 64}, {140, 1}}) {
    ConvCase conv = RandomCase(ConvShapeOf({1, 5, 6, groups * (each > 1 ? 8 : 1)}, groups * each, 3,
                                           {.same_padding = true, .groups = groups}));
    conv.x = With(conv.x, 7, 0, kNan);
    ExpectRight(conv);
  }
}

TEST_P(Convolving, IsRightWithAnyHint) {
  const ConvCase conv = RandomCase(ConvShapeOf({2, 7, 9, 64}, 24, 3, kSame));
  const std::shared_ptr<const Plan> plan = PlanFor(conv, kFprop);
  for (const int32_t hint : {1, 2, 3, 8, 1000}) ExpectRight(*plan, conv, kFprop, x_dtype(), hint);
}

TEST_P(Convolving, TakesAWindowOfSomePixels) {
  const ConvCase conv = RandomCase(ConvShapeOf({2, 9, 11, 64}, 24, 3, kSame));
  for (const ConvKind kind : Kinds()) {
    const std::shared_ptr<const Plan> plan = PlanFor(conv, kind);
    const MatrixShape shape = kind == kDgrad ? conv.shape.x() : conv.shape.y();
    Window x = WindowOf(conv, kind);
    Rows all;
    for (const int32_t count : {1, 37, 130, 30}) {
      const Rows part = ToRows(Convolve(*plan, x, {count, shape.columns}, sums()).view());
      all.insert(all.end(), part.begin(), part.end());
      x.first_pixel += count;
    }
    EXPECT_OK(conv.Verify(kind, DenseOf(all, sums()).view()));
  }
}

TEST_P(Convolving, LetsNanReachOnlyTheOutputsThatStoreItsTap) {
  ConvCase conv = RandomCase(ConvShapeOf({2, 5, 6, 64}, 16, 3, kSame));
  conv.x = With(With(conv.x, 0, 3, kNan), 37, 60, kInf);
  conv.dy = With(conv.dy, 29, 2, kNan);
  ExpectRight(conv);
}

TEST_P(Convolving, SkipsATapOutsideTheImageEvenIfItsValueIsInfinite) {
  ConvCase conv = RandomCase(ConvShapeOf({1, 4, 4, 64}, 3, 3, kSame));
  Array filter = conv.filter.array();
  std::vector<double> values = ToDoubles(filter.values);
  values[0] = kInf;
  filter.values = Numbers(dtype(), values);
  conv.filter = Must(CanonicalCsr::From(filter));
  if (is_general()) return ExpectRight(conv);
  EXPECT_FALSE(PlanFor(conv, kFprop)->Takes(WindowOf(conv, kFprop)));
}

TEST_P(Convolving, FusesEveryEpilogueButAGate) {
  for (const int64_t filters : {136, 7}) {
    const ConvCase conv = RandomCase(ConvShapeOf({2, 7, 10, 64}, filters, 1));
    const std::shared_ptr<const Plan> plan = PlanFor(conv, kFprop);
    const Dense window = conv.Unfolded();
    for (const DType result : std::set{x_dtype(), sums()}) {
      StatedEpilogue<Dense> full = FullEpilogue(filters, conv.shape.y().rows, sums(), result);
      std::vector<StatedEpilogue<Dense>> all = WithEachEnding(full);
      std::erase_if(all, [](const auto& each) { return each.gate != Gate::kNone; });
      full.beta = 0;
      full.c = full.scale_per_column = full.bias_per_column = std::nullopt;
      for (const auto activation : {Activation::kNone, Activation::kRelu, Activation::kSilu}) {
        all.emplace_back(full).activation = activation;
      }
      for (const StatedEpilogue<Dense>& stated : all) {
        std::vector<WorkspaceMatrix> uploaded;
        const Epilogue epilogue = Plain(stated, 0, [&](View view) {
          return View(uploaded.emplace_back(lane().Upload(view)).view);
        });
        const Dense y = Convolve(*plan, WindowOf(conv, kFprop), conv.shape.y(), result, epilogue);
        EXPECT_OK(ProductCheck(conv.filter, window.view(), Plain(stated), result)
                      .Verify(y.view().Transposed()))
            << TextOf(stated);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Convolving,
                         ::testing::ValuesIn(OfRealFloats(EveryKernel(&Kernel::convolves))),
                         ::testing::PrintToStringParamName());

class Sampling : public Conformance {
 protected:
  static ConvCase RandomCase(const ConvShape& shape, bool full, uint64_t seed = 0) {
    const int64_t columns = shape.filter().columns;
    const auto length = [&](int64_t row) {
      return full ? columns : (row + 1) * 7919 % (columns + 1);
    };
    return {shape, RandomCsr(shape.filters, columns, length, dtype(), seed), dtype(), seed};
  }

  void ExpectRight(const ConvCase& conv, int32_t split_hint) {
    const ResidentCsr filter = lane().Upload(conv.filter);
    const bool full = filter.entries == conv.shape.filter().size();
    const WorkspaceMatrix images = lane().Upload(conv.x.view());
    const WorkspaceMatrix dy = lane().Upload(conv.dy.view());
    const WorkspaceMatrix sums = Poisoned(SumDType(dtype()), Layout::RowMajor(filter.entries, 1));
    Window x = Window::Of(conv.shape, kWgrad, images.view);
    x.split_hint = split_hint;
    ByteBudget& workspace = backend().budgets().workspace;
    const auto all_but_the_operands_size = workspace.Reserve(
        workspace.limit() - workspace.used() - images.memory.size() - dy.memory.size());
    lane().Sample(full ? Positions::AllOf(conv.shape.filter()) : Positions::Of(filter),
                  dy.view.Transposed(), x, sums.view);
    EXPECT_OK(conv.Verify(kWgrad, Download(sums.view).view())) << "with the hint " << split_hint;
  }
};

TEST_P(Sampling, AgreesWithADirectLoopOnAnyGeometry) {
  for (uint64_t seed = 0; seed < 36; ++seed) {
    ExpectRight(RandomCase(RandomConvShape(seed), seed % 2 == 0, seed),
                static_cast<int32_t>(seed % 5));
  }
}

TEST_P(Sampling, TakesFiltersAndImagesOfManyTilesInAnyNumberOfParts) {
  for (const int32_t hint : {0, 1, 7, 1 << 30}) {
    ExpectRight(RandomCase(ConvShapeOf({2, 5, 7, 136}, 264, 1), false), hint);
    ExpectRight(RandomCase(ConvShapeOf({3, 40, 41, 2}, 3, 3, kSame), true), hint);
  }
}

TEST_P(Sampling, SkipsATapOutsideTheImageEvenIfDyIsInfinite) {
  ConvCase conv = RandomCase(ConvShapeOf({1, 4, 4, 2}, 3, 3, kSame), true);
  conv.dy = With(conv.dy, 0, 1, kInf);
  ExpectRight(conv, 0);
}

INSTANTIATE_TEST_SUITE_P(, Sampling, ::testing::ValuesIn(OfRealFloats(EveryBackend())),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
