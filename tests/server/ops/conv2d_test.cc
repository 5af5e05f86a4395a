#include <atomic>
#include <numeric>

#include "core/product_check.h"
#include "tests/server/ops/computing.h"
#include "tests/support/convolutions.h"
#include "tests/support/epilogues.h"

namespace sparsewire {
namespace {

using enum ConvKind;
using enum DType;
using ::testing::ElementsAre;

constexpr ConvGeometry kSame = {.same_padding = true};

ConvCase SparseCase(const ConvShape& shape, DType dtype, uint64_t seed = 0) {
  const int64_t columns = shape.filter().columns;
  const auto length = [&](int64_t row) { return (row + 1) * 7919 % (columns + 1); };
  return {shape, RandomCsr(shape.filters, columns, length, dtype, 0), dtype, seed};
}

Conv2dInputs Request(const ConvCase& conv, ConvKind kind, Operand filter) {
  Conv2dInputs request = {kind,
                          std::move(filter),
                          conv.x.array(),
                          conv.dy.array(),
                          conv.shape.x_extents(),
                          GeometryOf(conv.shape)};
  if (kind != kWgrad) (kind == kFprop ? request.dy : request.x).reset();
  return request;
}

Conv2dInputs ByA(const ConvCase& conv, ConvKind kind = kFprop) {
  return Request(conv, kind, Reference{"a"});
}

double Inner(const Elements& a, const Elements& b) {
  const std::vector<double> left = ToDoubles(a);
  const std::vector<double> right = ToDoubles(b);
  EXPECT_EQ(left.size(), right.size());
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

class Convolutions : public Computing {
 protected:
  Array Run(const Conv2dInputs& request) {
    return std::get<Array>(Must(Start(request).get()).value);
  }

  static void ExpectRight(const ConvCase& conv, ConvKind kind, const Array& result) {
    const Array sums = {.shape = {result.values.size()}, .values = result.values};
    EXPECT_OK(
        conv.Verify(kind, Must(Dense::From(kind == kWgrad ? sums : result)).Stacked().view()));
  }
};

TEST_P(Convolutions, TheThreeKindsAreAdjointsOfEachOther) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const ConvCase conv = SparseCase(RandomConvShape(100 + seed), kF64, seed);
    SCOPED_TRACE(TextOf(conv.shape));
    std::vector<Array> results;
    for (const ConvKind kind : kConvKinds) {
      Conv2dInputs request = Request(conv, kind, conv.filter.array());
      request.split_k = static_cast<int64_t>(seed % 4);
      ExpectRight(conv, kind, results.emplace_back(Run(request)));
    }
    const double by_y = Inner(results[0].values, conv.dy.array().values);
    EXPECT_NEAR(Inner(conv.x.array().values, results[1].values), by_y, 1e-9);
    EXPECT_NEAR(Inner(conv.filter.values(), results[2].values), by_y, 1e-9);
  }
}

TEST_P(Convolutions, ATwoFourFilterIsRightInEachDTypeAndReachesTheTensorCores) {
  for (const DType dtype : {kF16, kBF16, kF32}) {
    for (const int64_t channels : {3, 64}) {
      const ConvShape shape = ConvShapeOf({2, 6, 7, channels}, 10, 3, kSame);
      const Dense weights = RandomDense(Layout::In(Order::kRowMajor, shape.filter()), dtype, 1);
      const Array packed =
          Must(ToGrouped(weights.view(), {10, 9 * channels, 4, dtype}, Pruning::kMagnitude)).array;
      const ConvCase conv(shape, Must(CanonicalTwoFour::From(packed)).ToCsr(), dtype);
      ASSERT_OK(Put(rig_->context, {"a"}, packed));
      for (const Operand& filter : {Operand(Reference{"a"}), Operand(packed)}) {
        const OpResult y = Must(Start(Request(conv, kFprop, filter)).get());
        ExpectRight(conv, kFprop, std::get<Array>(y.value));
        EXPECT_EQ(y.kernel.ends_with("mma_sp"), GetParam() == "cuda" && dtype != kF32) << y.kernel;
        ExpectRight(conv, kDgrad, Run(Request(conv, kDgrad, filter)));
      }
    }
  }
}

TEST_P(Convolutions, WgradKeepsTheFormatOfTheFilterOrIsDenseOnRequest) {
  // One pixel, so the gradient is dy times x. The last group keeps a position past the last column.
  const Dense weights = DenseOf({{1, 0, 0, 1, 1}, {0, 1, 1, 0, 0}}, kF32);
  const Array packed = Must(ToGrouped(weights.view(), {2, 5, 4, kF32}, Pruning::kNone)).array;
  Conv2dInputs request = {kWgrad,
                          packed,
                          DenseOf({{1, 2, 3, 4, 5}}, kF32).array(),
                          DenseOf({{1, 10}}, kF32).array(),
                          {1, 1, 1, 5}};
  const Array two_four = Run(request);
  EXPECT_EQ(two_four.format, Format::kTwoFour);
  EXPECT_THAT(ToDoubles(two_four.values), ElementsAre(1, 4, 5, 0, 20, 30, 0, 0));
  EXPECT_EQ(ToDoubles(two_four.meta), ToDoubles(packed.meta));

  request.filter = Coo(2, 5, {{1, 4, 0}, {0, 1, 7}}, kF32);
  EXPECT_EQ(ToRows(Must(CanonicalCsr::From(Run(request)))),
            (Rows{{0, 2, 0, 0, 0}, {0, 0, 0, 0, 50}}));

  const Rows all = {{1, 2, 3, 4, 5}, {10, 20, 30, 40, 50}};
  request.dense_gradient = true;
  EXPECT_EQ(Answer(Start(request).get()), all);
  request.dense_gradient = false;
  request.filter = weights.array();
  EXPECT_EQ(Answer(Start(request).get()), all);
}

TEST_P(Convolutions, WgradSumsInF32AndRoundsOnce) {
  const Array ones = {.shape = {70'000, 1}, .strides = {0, 0}, .values = Numbers(kF16, {1})};
  Conv2dInputs request = {kWgrad, DenseOf({{1}}, kF16).array(), ones, ones, {7, 100, 100, 1}};
  EXPECT_EQ(Answer(Start(request).get()), (Rows{{INFINITY}}));
  request.epilogue.dtype = kF32;
  EXPECT_EQ(Answer(Start(request).get()), (Rows{{70'000}}));
}

TEST_P(Convolutions, CallersWithOneFilterAndGeometryShareABatch) {
  const ConvShape shape = ConvShapeOf({1, 5, 7, 3}, 5, 3, kSame);
  std::vector<ConvCase> cases;
  for (const int64_t images : {1, 3, 2, 1}) {
    ConvShape own = shape;
    own.images = images;
    cases.push_back(SparseCase(own, kF16, cases.size()));
  }
  cases[1].x = DenseOf(Rows(105, {NAN, NAN, NAN}), kF16);
  cases.push_back(SparseCase(ConvShapeOf({1, 7, 5, 3}, 5, 3, kSame), kF16));
  StoreUntuned(cases[0].filter);
  for (const ConvKind kind : {kFprop, kDgrad}) {
    std::vector<Conv2dInputs> requests;
    requests.reserve(cases.size());
    for (const ConvCase& conv : cases) requests.push_back(ByA(conv, kind));
    requests[3].epilogue.dtype = kF32;
    const std::vector<OpResult> results = InOrderTogether(requests);
    for (size_t i = 0; i < cases.size(); ++i) {
      ExpectRight(cases[i], kind, std::get<Array>(results[i].value));
      EXPECT_EQ(results[i].ride.batch_size, i < 4 ? 4 : 1);
    }
  }
}

TEST_P(Convolutions, EachCallerOfABatchGetsItsOwnEpilogue) {
  const ConvCase conv = SparseCase(ConvShapeOf({2, 4, 5, 3}, 6, 3, kSame), kF32);
  StoreUntuned(conv.filter);
  std::vector<StatedEpilogue<Dense>> epilogues = {FullEpilogue(6, 40, kF32, kF32, 1),
                                                  FullEpilogue(6, 40, kF32, kF32, 2),
                                                  {},
                                                  {.alpha = 2},
                                                  {.alpha = 2}};
  epilogues[1].activation = Activation::kRelu;
  std::vector<Conv2dInputs> requests;
  for (StatedEpilogue<Dense> stated : epilogues) {
    if (stated.c) stated.c = Transposed(*stated.c);
    requests.emplace_back(ByA(conv)).epilogue = Inline<Operand>(stated);
  }
  const std::vector<OpResult> results = InOrderTogether(requests);
  for (size_t i = 0; i < results.size(); ++i) {
    const ProductCheck check(conv.filter, conv.Unfolded().view(), Plain(epilogues[i]));
    EXPECT_OK(check.Verify(DenseIn(results[i].value).view().Transposed())) << i;
    EXPECT_EQ(results[i].ride.batch_size, 5);
  }
}

// The workspace has 4 MiB, and a step takes a quarter of it.
TEST_P(Convolutions, WhatTheWorkspaceCannotHoldGoesByImagesOrByPartsOfOne) {
  for (const ConvShape& shape :
       {ConvShapeOf({37, 40, 40, 8}, 12, 1), ConvShapeOf({2, 150, 100, 2}, 24, 1)}) {
    const ConvCase conv = SparseCase(shape, kF32);
    Store(conv.filter);
    for (const ConvKind kind : kConvKinds) ExpectRight(conv, kind, Run(ByA(conv, kind)));

    StatedEpilogue<Dense> stated = FullEpilogue(shape.filters, shape.y().rows, kF32, kF32);
    const ProductCheck check(conv.filter, conv.x.view().Transposed(), Plain(stated));
    stated.c = Transposed(*stated.c);
    Conv2dInputs request = ByA(conv);
    request.epilogue = Inline<Operand>(stated);
    EXPECT_OK(check.Verify(Must(Dense::From(Run(request))).view().Transposed()));
  }
}

TEST_P(Convolutions, StopsBetweenStepsOnceItsCallerHasLeft) {
  struct Leaver : PatientCaller {
    using PatientCaller::PatientCaller;
    bool has_left() const override { return ++asked > 2; }
    mutable std::atomic<int> asked = 0;
  };
  const ConvCase conv = SparseCase(ConvShapeOf({37, 40, 40, 8}, 12, 1), kF32);
  for (const ConvKind kind : kConvKinds) {
    EXPECT_THAT(Start(Request(conv, kind, conv.filter.array()), {},
                      std::make_shared<Leaver>(rig_->admission))
                    .get(),
                Fails(reason::kAbandoned, ""));
  }
}

TEST_P(Convolutions, ImagesComeInAnyOrderAndLeaveAsABatchIfTheyCameAsOne) {
  // Two images of 1 x 3 x 2, channel after channel.
  const Array nchw = {.shape = {3, 2},
                      .strides = {1, 3},
                      .values = Numbers(kF32, {1, 2, 3, 10, 20, 30, 4, 5, 6, 40, 50, 60}),
                      .batch = 2};
  Conv2dInputs request = {kFprop, DenseOf({{1, 1}, {0, 2}}, kF32).array(), nchw, {}, {2, 1, 3, 2}};
  const Array y = Run(request);
  EXPECT_EQ(y.batch, 2);
  EXPECT_THAT(ToDoubles(y.values), ElementsAre(11, 20, 22, 40, 33, 60, 44, 80, 55, 100, 66, 120));
  request.epilogue.order = Order::kColumnMajor;
  EXPECT_THAT(ToDoubles(Run(request).values),
              ElementsAre(11, 22, 33, 20, 40, 60, 44, 55, 66, 80, 100, 120));
}

TEST_P(Convolutions, NoImagesGiveNoImagesAndAGradientOfZero) {
  const ConvCase conv = SparseCase(ConvShapeOf({0, 4, 4, 2}, 3, 3), kF32);
  Store(conv.filter);
  for (const ConvKind kind : kConvKinds) ExpectRight(conv, kind, Run(ByA(conv, kind)));
}

TEST_P(Convolutions, AFilterWithNoEntriesGivesZeros) {
  const ConvCase conv(ConvShapeOf({1, 4, 4, 2}, 3, 3),
                      Must(CanonicalCsr::From(Coo(3, 18, {}, kF16))), kF16);
  Store(conv.filter);
  for (const ConvKind kind : kConvKinds) ExpectRight(conv, kind, Run(ByA(conv, kind)));
}

TEST_P(Convolutions, ItsPlanOutlastsTheTuningOfProducts) {
  const ConvShape shape = ConvShapeOf({1, 3, 3, 64}, 8, 1);
  const ConvCase conv(shape, RandomTwoFour(8, 64, kF16), kF16);
  StoreUntuned(conv.filter);
  const std::string kernel = Must(Start(ByA(conv)).get()).kernel;
  const MatrixHandle matrix = Must(rig_->catalog.Open({"a"}));
  Planner& planner = matrix->planner(Arrangement::kStacked, Op::kNone);
  planner.Tune(*Must(rig_->backend->NewLane()), 1);
  const std::vector<Standing> standings = planner.standings();
  ASSERT_EQ(standings.size(), 2);
  EXPECT_TRUE(standings[1].convolution);
  EXPECT_EQ(standings[1].kernel->name, kernel);
  EXPECT_GE(planner.resident_bytes(), standings[1].bytes);
}

TEST_P(Convolutions, NoPlanIsBuiltThatCouldNotServe) {
  const ConvCase conv(ConvShapeOf({1, 3, 3, 64}, 8, 1), RandomTwoFour(8, 64, kF16), kF32);
  StoreUntuned(conv.filter);
  ExpectRight(conv, kFprop, Run(ByA(conv)));
  const MatrixHandle matrix = Must(rig_->catalog.Open({"a"}));
  EXPECT_EQ(matrix->planner(Arrangement::kStacked, Op::kNone).resident_bytes(),
            conv.filter.bytes());
}

TEST_P(Convolutions, RefusalsNameTheirCause) {
  const ConvCase conv = SparseCase(ConvShapeOf({2, 4, 5, 6}, 4, 3), kF32);
  Store(conv.filter);
  const auto expect = [&](ConvKind kind, auto change, Reason reason, const char* text) {
    Conv2dInputs request = ByA(conv, kind);
    change(request);
    EXPECT_THAT(Start(request).get(), Fails(reason, text));
  };
  const auto zeros = [](int64_t rows, int64_t columns, DType dtype) {
    return Array{.shape = {rows, columns}, .strides = {0, 0}, .values = Numbers(dtype, {0})};
  };
  using C = Conv2dInputs;
  using namespace reason;  // NOLINT(google-build-using-namespace)
  expect(
      kFprop, [](C& c) { c.x.reset(); }, kInvalidField, "x is not set, but fprop needs it");
  expect(
      kDgrad, [](C& c) { c.x = c.dy; }, kInvalidField, "x is set, but dgrad does not take it");
  expect(
      kFprop, [](C& c) { c.dense_gradient = true; }, kInvalidField, "dense_gradient is set");
  expect(
      kFprop, [](C& c) { c.split_k = -1; }, kInvalidField, "split_k is -1");
  expect(
      kFprop, [](C& c) { c.epilogue.gate = Gate::kGlu; }, kInvalidField, "takes no gate");
  expect(
      kWgrad, [](C& c) { c.epilogue.alpha = 2; }, kInvalidField, "wgrad takes only its dtype");
  expect(
      kFprop, [](C& c) { c.geometry.stride.width = 0; }, kInvalidField, "stride is 1 x 0");
  expect(
      kFprop, [](C& c) { c.x_shape[1] = 5; }, kShapeMismatch,
      "x is 40 x 6, but must hold images of 2 x 5 x 5 x 6, as 50 x 6 or as 2 of 25 x 6");
  expect(
      kDgrad,
      [&](C& c) {
        c.dy = c.x = conv.x.array();
        c.kind = kWgrad;
      },
      kShapeMismatch, "dy is 40 x 6");
  expect(
      kFprop, [&](C& c) { c.epilogue.bias_per_column = zeros(4, 1, kF32); }, kShapeMismatch,
      "needs 12, one for each column; the rows are the channels of y");
  expect(
      kFprop, [&](C& c) { c.epilogue = {.beta = 1, .c = zeros(4, 12, kF32)}; }, kShapeMismatch,
      "epilogue.c is 4 x 12");
  expect(
      kFprop, [&](C& c) { c.epilogue = {.beta = 1, .c = zeros(12, 4, kF64)}; }, kDTypeMismatch,
      "epilogue.c is f64");
  expect(
      kFprop, [&](C& c) { c.x = zeros(40, 6, kF16); }, kDTypeMismatch,
      "x is f16, but the filter is f32");
  expect(
      kWgrad, [&](C& c) { c.dy = zeros(12, 4, kF64); }, kDTypeMismatch, "dy is f64, but x is f32");
  expect(
      kFprop, [&](C& c) { c.filter = zeros(4, 54, kI8); }, kDTypeMismatch, "the filter is i8");
  expect(
      kFprop,
      [&](C& c) {
        c.filter = Coo(4, 54, {{4, 0, 1}}, kF32);
      },
      kIndexOutOfRange, "filter.array.row_indices");
  expect(
      kFprop,
      [&](C& c) {
        c.x = zeros(250'000, 6, kF32);
        c.x_shape = {1, 500, 500, 6};
      },
      kTooLarge, "one image of 500 x 500 x 6 needs");
  expect(
      kFprop,
      [](C& c) {
        c.geometry.output_size = Size2d{30'000, 30'000};
      },
      kTooLarge, "");
  for (const auto& [filters, side] : {std::pair<int64_t, int64_t>(1, 257), {1 << 21, 3}}) {
    expect(
        kFprop,
        [&, filters = filters, side = side](C& c) {
          c = {kFprop, Coo(filters, side * side, {}, kF32), zeros(1, 1, kF32), {}, {1, 1, 1, 1},
               kSame};
        },
        kTooLarge, "taps for each of");
  }
  ExpectRight(conv, kFprop, Run(ByA(conv)));
}

INSTANTIATE_TEST_SUITE_P(Backends, Convolutions, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
