// Conv2d through the C++ SDK, and the recorded answers of PyTorch.

#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "core/cast.h"
#include "core/io/file.h"
#include "core/io/safetensors.h"
#include "tests/e2e/goldens.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using enum ConvKind;
using testing::ElementsAre;
using Extents = std::array<int64_t, 4>;

class ConvGoldens : public ServerTest, public testing::WithParamInterface<std::tuple<int, DType>> {
 protected:
  nlohmann::json Field(const char* key) const {
    return nlohmann::json::parse(file_.metadata.at(key));
  }
  Size2d SizeAt(const char* key) const { return {Field(key)[0], Field(key)[1]}; }

  Extents ExtentsOf(const char* name) const {
    const std::vector<int64_t>& shape = file_.tensors.at(name).shape;
    return {shape[0], shape[1], shape[2], shape[3]};
  }

  Elements Values(const char* name) const {
    return Must(CastElements(file_.tensors.at(name).elements, dtype_));
  }

  Array Images(const char* name) const {
    const auto [n, h, w, c] = ExtentsOf(name);
    return {.shape = {n * h * w, c}, .values = Values(name)};
  }

  // In each format, inline and by name.
  std::vector<std::pair<Format, Operand>> Filters() const {
    const auto [k, r, s, c] = ExtentsOf("filter");
    const Canonical dense =
        Must(Canonical::From({.shape = {k, r * s * c}, .values = Values("filter")}));
    std::vector<std::pair<Format, Operand>> filters;
    for (const Format format : {Format::kDense, Format::kCsr, Format::kTwoFour}) {
      const Array array = Must(Convert(dense, {format}));
      filters.emplace_back(format, array);
      filters.emplace_back(format, Must(client_.Put("filter", array)));
    }
    return filters;
  }

  Array Run(ConvKind kind, const Operand& filter, bool dense_gradient = false) const {
    const Extents f = ExtentsOf("filter");
    Convolution call = {
        .kind = kind,
        .filter = filter,
        .x_shape = ExtentsOf("x"),
        .geometry = {.filter_size = Size2d{f[1], f[2]},
                     .stride = SizeAt("stride"),
                     .padding = SizeAt("padding"),
                     .dilation = SizeAt("dilation"),
                     .groups = Field("groups"),
                     .mode = Field("mode") == "convolution" ? ConvMode::kConvolution
                                                            : ConvMode::kCrossCorrelation},
        .dense_gradient = dense_gradient};
    if (kind != kDgrad) call.x = Images("x");
    if (kind != kFprop) call.dy = Images("dy");
    const ConvResult result = Must(client_.Conv2d(call));
    EXPECT_EQ(result.shapes.filter, f);
    EXPECT_EQ(result.shapes.y, ExtentsOf("y"));
    return result.array;
  }

  Vector Golden(const char* name) const { return ToDoubles(file_.tensors.at(name).elements); }

  // Every input is a multiple of 1/8, so a sum in f32 is exact in any order. That leaves the one
  // rounding of the result.
  void ExpectClose(const Array& result, const Vector& golden) const {
    EXPECT_EQ(result.dtype(), dtype_);
    const double unit = dtype_ == DType::kF32 ? 0 : dtype_ == DType::kF16 ? 0x1p-11 : 0x1p-8;
    const Vector values =
        ToDoubles(Must(Convert(Must(Canonical::From(result)), {Format::kDense})).values);
    ASSERT_EQ(values.size(), golden.size());
    for (size_t at = 0; at < values.size(); ++at) {
      ASSERT_NEAR(values[at], golden[at], unit * std::abs(golden[at])) << "element " << at;
    }
  }

  const DType dtype_ = std::get<1>(GetParam());
  const Safetensors file_ = Must(ParseSafetensors(
      Must(ReadFile(GoldensDirectory() / "conv2d" /
                    absl::StrCat("case", std::get<0>(GetParam()), ".safetensors")))));
};

INSTANTIATE_TEST_SUITE_P(, ConvGoldens,
                         testing::Combine(testing::Range(0, 6),
                                          testing::Values(DType::kF32, DType::kF16, DType::kBF16)),
                         [](const auto& info) {
                           return absl::StrCat("case", std::get<0>(info.param), "_",
                                               NameOf(std::get<1>(info.param)));
                         });

TEST_P(ConvGoldens, MatchEveryKindWithEveryFilter) {
  Vector at_entries = Golden("dfilter");
  const Vector weights = Golden("filter");
  for (size_t at = 0; at < weights.size(); ++at) {
    if (weights[at] == 0) at_entries[at] = 0;
  }
  for (const auto& [format, filter] : Filters()) {
    SCOPED_TRACE(absl::StrCat(NameOf(format), filter.index() == 0 ? ", inline" : ", named"));
    ExpectClose(Run(kFprop, filter), Golden("y"));
    ExpectClose(Run(kDgrad, filter), Golden("dx"));
    ExpectClose(Run(kWgrad, filter, /*dense_gradient=*/true), Golden("dfilter"));
    const Array gradient = Run(kWgrad, filter);
    EXPECT_EQ(gradient.format, format);
    ExpectClose(gradient, format == Format::kDense ? Golden("dfilter") : at_entries);
  }
}

// One image of 2 x 3 pixels, and two filters of 2 x 2 taps.
class Conv2d : public ServerTest {
 protected:
  const std::vector<float> pixels_ = {1, 2, 3, 4, 5, 6};
  const Matrix filter_ =
      Must(client_.Put("f", Sparse({{1, 0, 0, 10}, {0, -1, 0, 0}}, DType::kF32).array()));
  Convolution call_ = {.filter = filter_,
                       .x = ImagesView({1, 2, 3, 1}, pixels_),
                       .x_shape = {1, 2, 3, 1},
                       .geometry = {.filter_size = Size2d{2, 2}}};
};

TEST_F(Conv2d, GivesABatchForABatchAndSaysWhatServed) {
  const ConvResult y = Must(client_.Conv2d(call_));
  EXPECT_THAT(ToDoubles(y.array.values), ElementsAre(51, -2, 62, -3));
  EXPECT_EQ(y.array.batch, 1);
  EXPECT_THAT(y.shapes.filter, ElementsAre(2, 2, 2, 1));
  EXPECT_THAT(y.shapes.y, ElementsAre(1, 1, 2, 2));
  EXPECT_EQ(y.info.version, filter_.version());
  EXPECT_THAT(Must(filter_.Describe()).plans,
              testing::Contains(testing::AllOf(testing::Field(&PlanInfo::convolution, true),
                                               testing::Field(&PlanInfo::kernel, y.info.kernel))));
}

TEST_F(Conv2d, AppliesTheEpilogueByChannelAndByPixel) {
  call_.epilogue = {.beta = 2,
                    .c = DenseOf({{1, 2}, {3, 4}}, DType::kF32).array(),
                    .scale_per_column = Column({1, 2}, DType::kF32).array(),
                    .bias_per_row = Column({100, -3}, DType::kF32).array(),
                    .activation = Activation::kRelu};
  call_.x = DenseView(pixels_);
  call_.split_k = 2;
  EXPECT_THAT(ToDoubles(Must(client_.Conv2d(call_)).array.values), ElementsAre(153, 0, 230, 0));
}

TEST_F(Conv2d, LeavesALayersResultOnTheServerForTheNext) {
  const StoredConvolution hidden = Must(client_.Conv2dInto("hidden", call_));
  const ConvResult y = Must(client_.Conv2d({.filter = DenseOf({{1, 1}}, DType::kF32).array(),
                                            .x = hidden.matrix,
                                            .x_shape = hidden.shapes.y}));
  EXPECT_THAT(ToDoubles(y.array.values), ElementsAre(49, 59));
  EXPECT_EQ(y.info.version, "");
}

TEST_F(Conv2d, TakesNoImages) {
  call_.x_shape[0] = 0;
  call_.x = ImagesView(call_.x_shape, std::vector<float>());
  EXPECT_THAT(Must(client_.Conv2d(call_)).shapes.y, ElementsAre(0, 1, 2, 2));
}

TEST_F(Conv2d, RefusesAFaultAndNamesItsValues) {
  const auto with = [&](const ConvGeometry& geometry) {
    call_.geometry = geometry;
    call_.geometry.filter_size = Size2d{2, 2};
    return client_.Conv2d(call_);
  };
  EXPECT_THAT(with({.stride = {0, 1}}), Fails(reason::kInvalidField, "stride is 0 x 1"));
  EXPECT_THAT(with({.groups = 2}), Fails(reason::kShapeMismatch, "into 2 groups"));
  EXPECT_THAT(with({.dilation = {2, 1}}), Fails(reason::kShapeMismatch, "larger than the padded"));
  EXPECT_THAT(with({.padding = {kMaxExtent, 0}}), Fails(reason::kTooLarge, "2147483647"));
  call_.x = ImagesView({1, 3, 3, 1}, pixels_);
  EXPECT_THAT(with({}), Fails(reason::kWrongLength, "x.values has 6 elements"));
  call_.x = Sparse({{1}}).array();
  EXPECT_THAT(with({}), Fails(reason::kInvalidField, "x.format is csr"));
}

}  // namespace
}  // namespace sparsewire
