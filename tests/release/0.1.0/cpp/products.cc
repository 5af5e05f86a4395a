// Multiply, Elementwise, Chain and Conv2d.

#include <sparsewire/client.h>

#include <array>
#include <complex>
#include <future>
#include <memory>
#include <vector>

#include "checks.h"

namespace release {
namespace {

void CheckViews(const sw::Matrix& a) {
  const Doubles x = {1, 10};
  Doubles y(2);
  const sw::CallInfo info = Must(a.Multiply(x, y));
  CheckNear(y, {21, 30});
  Check(info.version == a.version() && !info.kernel.empty() && info.batch_size >= 1);
  Check(info.queue_time >= absl::ZeroDuration() && info.compute_time >= absl::ZeroDuration());

  // A^T x is (1, 32).
  Must(a.Multiply(x, y,
                  {.op = sw::Op::kTranspose,
                   .alpha = 2,
                   .beta = 1,
                   .c = Doubles{1, 1},
                   .scale_per_row = Doubles{1, 2},
                   .scale_per_column = Doubles{3},
                   .bias_per_row = Doubles{-200, 0},
                   .bias_per_column = Doubles{1},
                   .activation = sw::Activation::kRelu,
                   .deterministic = true,
                   .timeout = kTimeout}));
  CheckNear(y, {0, 386});
  Doubles gated(1);
  Must(a.Multiply(x, gated, {.gate = sw::Gate::kReglu, .pairing = sw::Pairing::kConcatenated}));
  CheckNear(gated, {630});

  const Doubles wide = {1, 0, 10, 1};
  Doubles ys(4);
  const sw::View from(wide.data(), sw::Layout::RowMajor(2, 2));
  const sw::MutableView to(ys.data(),
                           {.rows = 2, .columns = 2, .row_stride = 1, .column_stride = 2});
  Must(a.Multiply(from, to));
  CheckNear(ys, {21, 30, 2, 3});
  Check(from.rows() == 2 && to.columns() == 2);
  CheckFails(a.Multiply(wide, y), "SHAPE_MISMATCH");
  CheckFails(a.Multiply(std::vector<float>{1, 10}, y), "DTYPE_MISMATCH");
}

void CheckAsynchronous(const sw::Client& client, const sw::Matrix& a) {
  const auto x = std::make_shared<Doubles>(Doubles{1, 10});
  Doubles y(2);
  const auto await = [&](auto start) {
    std::promise<absl::Status> promise;
    std::future<absl::Status> done = promise.get_future();
    start(sw::MultiplyCallback(
        [promise = std::move(promise)](absl::StatusOr<sw::CallInfo> info) mutable {
          promise.set_value(info.status());
        }));
    Must(done.get());
  };
  await([&](auto done) { a.MultiplyAsync(*x, y, {.owner_of_x = x}, std::move(done)); });
  CheckNear(y, {21, 30});
  await([&](auto done) { client.MultiplyAsync(Triangle(), *x, y, {.alpha = 2}, std::move(done)); });
  CheckNear(y, {42, 60});
}

template <typename X, typename Y>
void CheckDType(const sw::Client& client, sw::DType dtype) {
  const std::vector<X> x = {X(1), X(10)};
  std::vector<Y> y(2);
  const sw::Array a = Must(client.Convert(Triangle(), {.dtype = dtype})).array;
  Must(client.Multiply(a, x, y));
  Check(y[0] == Y(21) && y[1] == Y(30), sw::NameOf(dtype));
}

void CheckDTypes(const sw::Client& client) {
  using Complex = std::complex<double>;
  CheckDType<float, float>(client, sw::DType::kF32);
  CheckDType<sw::Float16, float>(client, sw::DType::kF16);
  CheckDType<sw::BFloat16, float>(client, sw::DType::kBF16);
  CheckDType<int8_t, int32_t>(client, sw::DType::kI8);
  CheckDType<std::complex<float>, std::complex<float>>(client, sw::DType::kC64);
  std::vector<Complex> y(1);
  Must(client.Multiply(DenseOf<Complex>({1, 1}, {Complex(1, 2)}), std::vector<Complex>{1}, y,
                       {.op = sw::Op::kAdjoint, .alpha = Complex(0, 1)}));
  Check(y[0] == Complex(2, 1));
}

void CheckOperands(const sw::Client& client, const sw::Matrix& a) {
  const sw::Matrix x = Must(client.Put("x", DenseOf({2}, {1, 10})));
  const sw::Operand ones = DenseOf({2}, {1, 1});
  const sw::Product product = {.a = a,
                               .x = x,
                               .op = sw::Op::kTranspose,
                               .epilogue = {.alpha = 2,
                                            .beta = 1,
                                            .c = ones,
                                            .scale_per_row = DenseOf({2}, {1, 2}),
                                            .scale_per_column = DenseOf({1}, {3}),
                                            .bias_per_row = DenseOf({2}, {-200, 0}),
                                            .bias_per_column = DenseOf({1}, {1}),
                                            .activation = sw::Activation::kRelu,
                                            .dtype = sw::DType::kF64,
                                            .order = sw::Order::kRowMajor},
                               .deterministic = true};
  const sw::Result result = Must(client.Multiply(product, {.timeout = kTimeout}));
  CheckValues(result.array, {0, 386});
  Check(result.info.version == a.version());
  CheckValues(Must(Must(client.MultiplyInto("y", product, {.if_generation = 0})).Get()), {0, 386});

  const sw::Array square = DenseOf({2, 2}, {1, 2, 3, 4});
  const sw::Array by_columns =
      Must(client.Elementwise({.x = square, .epilogue = {.order = sw::Order::kColumnMajor}})).array;
  CheckValues(by_columns, {1, 3, 2, 4});
  Check(by_columns.strides == Integers{1, 2});
  const sw::Mapping mapping = {
      .x = square,
      .transpose = true,
      .epilogue = {.gate = sw::Gate::kReglu, .pairing = sw::Pairing::kInterleaved}};
  CheckValues(Must(client.Elementwise(mapping, {.timeout = kTimeout})).array, {2, 12});
  CheckValues(Must(Must(client.ElementwiseInto("y", mapping, {.stage = true})).Get()), {2, 12});

  // A^T (2 A x)
  const sw::ProductChain::Step twice = {.matrix = a, .epilogue = {.alpha = 2}};
  const sw::ProductChain chain = {
      .steps = {twice, {.matrix = a, .op = sw::Op::kTranspose}}, .x = x, .deterministic = true};
  CheckValues(Must(client.Chain(chain, {.timeout = kTimeout})).array, {42, 264});
  CheckValues(Must(Must(client.ChainInto("y", chain, {.timeout = kTimeout})).Get()), {42, 264});
}

void CheckConvolutions(const sw::Client& client) {
  using Extents = std::array<int64_t, 4>;
  const std::vector<float> pixels = {1, 2, 3, 4, 5, 6};
  const Extents nhwc = {1, 2, 3, 1};
  const sw::Array taps = DenseOf<float>({1, 4}, {1, 0, 0, 10});
  const sw::Matrix filter = Must(client.ConvertInto("filter", taps, {.format = sw::Format::kCsr}));
  const sw::Array x = sw::ImagesView(nhwc, pixels);
  const sw::Size2d two = {.height = 2, .width = 2};
  const auto convolve = [&](const sw::ConvGeometry& geometry) {
    return Must(client.Conv2d({.filter = filter, .x = x, .x_shape = nhwc, .geometry = geometry},
                              {.timeout = kTimeout}));
  };
  const sw::ConvResult plain = convolve({.filter_size = two});
  CheckValues(plain.array, {51, 62});
  const sw::ConvExtents& shapes = plain.shapes;
  Check(shapes.x == nhwc && shapes.filter == Extents{1, 2, 2, 1} &&
        shapes.y == Extents{1, 1, 2, 1});
  Check(plain.info.version == filter.version());
  CheckValues(convolve({.filter_size = two, .mode = sw::ConvMode::kConvolution}).array, {15, 26});
  CheckValues(convolve({.filter_size = two, .dilation = {.height = 1, .width = 2}}).array, {61});
  CheckValues(convolve({.filter_size = two,
                        .stride = {.height = 1, .width = 2},
                        .padding = {.height = 0, .width = 1},
                        .output_size = sw::Size2d{.height = 1, .width = 2}})
                  .array,
              {40, 62});

  const Extents two_channels = {1, 1, 3, 2};
  const sw::StoredConvolution grouped =
      Must(client.Conv2dInto("features",
                             {.filter = DenseOf<float>({2, 1}, {1, 10}),
                              .x = sw::ImagesView(two_channels, pixels),
                              .x_shape = two_channels,
                              .geometry = {.same_padding = true, .groups = 2},
                              .epilogue = {.alpha = 2}},
                             {.if_generation = 0}));
  CheckValues(Must(grouped.matrix.Get()), {2, 40, 6, 80, 10, 120});
  Check(grouped.shapes.y == two_channels);

  sw::Convolution gradient = {.kind = sw::ConvKind::kDgrad,
                              .filter = filter,
                              .dy = DenseOf<float>({2, 1}, {1, 2}),
                              .x_shape = nhwc,
                              .geometry = {.filter_size = two},
                              .split_k = 1};
  CheckValues(Must(client.Conv2d(gradient)).array, {1, 2, 0, 0, 10, 20});
  gradient.kind = sw::ConvKind::kWgrad;
  gradient.x = x;
  CheckValues(Must(client.Conv2d(gradient)).array, {5, 17});
  gradient.dense_gradient = true;
  CheckValues(Must(client.Conv2d(gradient)).array, {5, 8, 14, 17});
}

}  // namespace

void CheckProducts(const sw::Client& client) {
  const sw::Matrix a = Must(client.Put("a", Triangle()));
  CheckViews(a);
  CheckAsynchronous(client, a);
  CheckDTypes(client);
  CheckOperands(client, a);
  CheckConvolutions(client);
}

}  // namespace release
