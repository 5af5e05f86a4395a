// Convolutions that one message cannot hold, against a server whose messages can.

#include <random>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using enum ConvKind;

// A message holds about 16,000 f32.
class LargeConv2d : public ServerTest {
 protected:
  static void SetUpTestSuite() { small_server.emplace(Flags{{"--max-message-bytes", "65536"}}); }
  static void TearDownTestSuite() { small_server.reset(); }

  void TearDown() override { EXPECT_THAT(Must(small_.List("tmp-")), testing::IsEmpty()); }

  // Small whole numbers, whose sums are exact in any order.
  Array Whole(const std::vector<int64_t>& shape, std::optional<int64_t> batch = {}) {
    Array array = {.shape = shape, .batch = batch};
    Vector numbers(array.matrix().size() * array.items());
    for (double& number : numbers) number = static_cast<double>(random_() % 7) - 3;
    array.values = Numbers(DType::kF32, numbers);
    return array;
  }

  static double Calls(const char* rpc) {
    return small_server
        ->Metric(absl::StrCat("sparsewire_calls_total{rpc=\"", rpc, R"(",status="OK"})"))
        .value_or(0);
  }

  // Returns how many temporary names the operands took.
  double ExpectSame(const Convolution& call) const {
    const double puts = Calls("Put");
    const ConvResult expected = Must(client_.Conv2d(call));
    const ConvResult result = Must(small_.Conv2d(call));
    EXPECT_EQ(Dump(result.array), Dump(expected.array));
    EXPECT_EQ(result.shapes.filter, expected.shapes.filter);
    EXPECT_EQ(result.shapes.y, expected.shapes.y);
    EXPECT_EQ(result.info.version, "");
    return Calls("Put") - puts;
  }

  static inline std::optional<Server> small_server;
  const Client small_ = small_server->Connect();
  std::mt19937 random_{1};

  // y is 37 x 5 x 4 x 48.
  Convolution call_ = {.filter = InFormat(Whole({48, 72}), Format::kCsr),
                       .x = Whole({80, 8}, 37),
                       .x_shape = {37, 10, 8, 8},
                       .geometry = {.stride = {2, 2}, .same_padding = true}};
};

TEST_F(LargeConv2d, SplitsImagesInEveryLayoutWithTheirCAndTheirVectors) {
  Array planes = Whole({80, 8}, 37);
  planes.strides = {1, 80};
  Array columns = Whole({37 * 80, 8});
  columns.strides = {1, 37 * 80};
  call_.epilogue = {.beta = 2,
                    .scale_per_column = Whole({37 * 20}),
                    .bias_per_row = Whole({48}),
                    .bias_per_column = Whole({1, 37 * 20}),
                    .activation = Activation::kRelu};
  for (const Array& x :
       {Whole({80, 8}, 37), planes, Shared(Whole({80, 8}), 37), Whole({37 * 80, 8}), columns}) {
    call_.x = x;
    call_.epilogue.c = x.batch ? Whole({20, 48}, 37) : Whole({37 * 20, 48});
    for (const Order order : {Order::kRowMajor, Order::kColumnMajor}) {
      call_.epilogue.order = order;
      EXPECT_EQ(ExpectSame(call_), 0);
    }
  }
}

TEST_F(LargeConv2d, SplitsDgrad) {
  call_.kind = kDgrad;
  call_.x.reset();
  for (const Array& dy : {Whole({20, 48}, 37), Whole({37 * 20, 48})}) {
    call_.dy = dy;
    EXPECT_EQ(ExpectSame(call_), 0);
  }
}

TEST_F(LargeConv2d, SplitsOnOneVersionOfANamedFilterAndBias) {
  const Array bias = Whole({48});
  call_.epilogue.bias_per_row = bias;
  const ConvResult expected = Must(client_.Conv2d(call_));
  const Matrix filter = Must(small_.Put("f", std::get<Array>(call_.filter)));
  ASSERT_OK(small_.Put("bias", bias));
  call_.filter = Must(small_.Open("f"));
  call_.epilogue.bias_per_row = Must(small_.Open("bias"));
  const double gets = Calls("Get");
  const ConvResult result = Must(small_.Conv2d(call_));
  EXPECT_EQ(Dump(result.array), Dump(expected.array));
  EXPECT_EQ(result.info.version, filter.version());
  EXPECT_EQ(Calls("Get"), gets);
}

TEST_F(LargeConv2d, SendsALargeFilterOnce) {
  call_.filter = Whole({300, 72});
  EXPECT_EQ(ExpectSame(call_), 1);
}

TEST_F(LargeConv2d, GoesByNameIfOneImageIsTooLarge) {
  call_.x = Whole({60 * 60, 8}, 2);
  call_.x_shape = {2, 60, 60, 8};
  call_.epilogue.order = Order::kColumnMajor;
  EXPECT_EQ(ExpectSame(call_), 2);
}

TEST_F(LargeConv2d, TakesAWgradByNameInTheFiltersFormat) {
  call_.kind = kWgrad;
  call_.dy = Whole({20, 48}, 37);
  const Canonical dense = Must(Canonical::From(Whole({48, 72})));
  const Compression how = {.format = Format::kTwoFour, .prune = Pruning::kMagnitude};
  for (const Array& filter :
       {std::get<Array>(call_.filter), dense.parts(), Must(Compress(dense, how)).array}) {
    call_.filter = filter;
    EXPECT_EQ(ExpectSame(call_), 3);
  }
}

TEST_F(LargeConv2d, KeepsTheCodesOfARaggedTwoFourFilterWhereItsGradientIsZero) {
  const Compression how = {.format = Format::kTwoFour, .prune = Pruning::kMagnitude};
  const Array filter = Must(Compress(Must(Canonical::From(Whole({6, 9}))), how)).array;
  // Only the middle tap ever meets a pixel.
  Convolution call = {.kind = kWgrad,
                      .filter = filter,
                      .x = Whole({5000, 1}),
                      .dy = Whole({5000, 6}),
                      .x_shape = {5000, 1, 1, 1},
                      .geometry = {.same_padding = true}};
  const Array expected = Must(client_.Conv2d(call)).array;
  for (const Operand& operand : {Operand(filter), Operand(Must(small_.Put("f", filter)))}) {
    call.filter = operand;
    const Array gradient = Must(small_.Conv2d(call)).array;
    EXPECT_EQ(ToDoubles(gradient.meta), ToDoubles(filter.meta));
    EXPECT_EQ(ToDoubles(gradient.values), ToDoubles(expected.values));
  }
}

TEST_F(LargeConv2d, StoresAResultAndFetchesOneOfStoredImages) {
  const ConvResult expected = Must(client_.Conv2d(call_));
  const StoredConvolution stored = Must(small_.Conv2dInto("y", call_));
  EXPECT_EQ(Dump(Must(stored.matrix.Get())), Dump(expected.array));
  EXPECT_EQ(stored.shapes.y, expected.shapes.y);
  call_.x = Must(small_.Put("x", std::get<Array>(*call_.x)));
  EXPECT_EQ(Dump(Must(small_.Conv2d(call_)).array), Dump(expected.array));
}

TEST_F(LargeConv2d, RefusesWhatDoesNotFitTheWholeBeforeItSendsAPart) {
  const double calls = Calls("Put") + Calls("Conv2d");
  Convolution wrong = call_;
  wrong.x_shape[0] = 36;
  EXPECT_THAT(small_.Conv2d(wrong), Fails(reason::kShapeMismatch, "x is 37 of 80 x 8"));
  wrong = call_;
  wrong.epilogue = {.beta = 1, .c = Whole({20, 48}, 38)};
  EXPECT_THAT(small_.Conv2d(wrong), Fails(reason::kShapeMismatch, "c is 38 of 20 x 48"));
  wrong.epilogue = {.bias_per_column = Whole({20})};
  EXPECT_THAT(small_.Conv2d(wrong), Fails(reason::kShapeMismatch, "740, one for each pixel"));
  wrong = call_;
  wrong.geometry.output_size = {1 << 20, 1 << 20};
  EXPECT_THAT(small_.Conv2d(wrong), Fails(reason::kTooLarge, "y is 37 x 1048576 x 1048576"));
  EXPECT_EQ(Calls("Put") + Calls("Conv2d"), calls);
}

}  // namespace
}  // namespace sparsewire
