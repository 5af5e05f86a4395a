#include "tests/support/convolutions.h"

#include <cmath>
#include <random>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/product_types.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

// The row of x that a tap of a pixel of y meets, or -1.
int64_t SourceOf(const ConvShape& shape, int64_t pixel, int64_t tap) {
  const auto along = [&](const ConvAxis& axis, int64_t output, int64_t r) {
    if (shape.mode == ConvMode::kConvolution) r = axis.taps - 1 - r;
    return output * axis.stride - axis.padding + r * axis.dilation;
  };
  const int64_t line = pixel / shape.width.outputs;
  const int64_t h = along(shape.height, line % shape.height.outputs, tap / shape.width.taps);
  const int64_t w = along(shape.width, pixel % shape.width.outputs, tap % shape.width.taps);
  if (h < 0 || h >= shape.height.inputs || w < 0 || w >= shape.width.inputs) return -1;
  return (line / shape.height.outputs * shape.height.inputs + h) * shape.width.inputs + w;
}

// Calls `visit(x, entry, y)` with the places of the factors and of the sum, for each term of y.
void ForEachTerm(const ConvShape& shape, const CanonicalCsr& filter, auto visit) {
  const int64_t depth = shape.group_channels();
  std::vector<int64_t> sources(shape.taps());
  for (int64_t pixel = 0; pixel < shape.y().rows; ++pixel) {
    for (int64_t tap = 0; tap < shape.taps(); ++tap) sources[tap] = SourceOf(shape, pixel, tap);
    for (int64_t k = 0; k < shape.filters; ++k) {
      for (int64_t entry = filter.offsets()[k]; entry < filter.offsets()[k + 1]; ++entry) {
        const int64_t column = filter.column_indices()[entry];
        const int64_t source = sources[column / depth];
        const int64_t channel = k / shape.group_filters() * depth + column % depth;
        if (source >= 0) visit(source * shape.channels + channel, entry, pixel * shape.filters + k);
      }
    }
  }
}

struct Exact {
  long double sum = 0;
  double magnitude = 0;
  double terms = 0;

  void Add(double a, double b) {
    sum += static_cast<long double>(a) * b;
    magnitude += std::abs(a * b);
    ++terms;
  }
};

double UnitRoundoff(DType dtype) {
  if (IsShortFloat(dtype)) return dtype == DType::kF16 ? 0x1p-11 : 0x1p-8;
  return dtype == DType::kF32 ? 0x1p-24 : 0x1p-53;
}

}  // namespace

ConvShape RandomConvShape(uint64_t seed, int64_t channel_step) {
  std::mt19937_64 random(seed);
  const auto between = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  const auto axis = [&] {
    ConvAxis made = {0, between(1, 4), between(1, 3), between(0, 3), between(1, 3)};
    made.inputs = std::max<int64_t>(made.span() - 2 * made.padding, 1) + between(0, 9);
    made.outputs = between(0, 3) > 0 ? made.WholeOutputs() : between(1, made.WholeOutputs() + 2);
    return made;
  };
  const int64_t groups = between(0, 1) == 0 ? 1 : between(2, 4);
  return {between(1, 3),
          axis(),
          axis(),
          groups * channel_step * between(1, channel_step == 1 ? 11 : 2),
          groups * between(1, 19),
          groups,
          kConvModes[between(0, 1)]};
}

ConvShape ConvShapeOf(const std::array<int64_t, 4>& x, int64_t filters, int64_t side,
                      ConvGeometry geometry) {
  geometry.filter_size = {side, side};
  return Must(CheckConvShape(x, {filters, side * side * x[3] / geometry.groups}, geometry));
}

ConvGeometry GeometryOf(const ConvShape& shape) {
  const auto both = [&](int64_t ConvAxis::*field) {
    return Size2d{shape.height.*field, shape.width.*field};
  };
  return {.filter_size = both(&ConvAxis::taps),
          .stride = both(&ConvAxis::stride),
          .padding = both(&ConvAxis::padding),
          .dilation = both(&ConvAxis::dilation),
          .groups = shape.groups,
          .mode = shape.mode,
          .output_size = both(&ConvAxis::outputs)};
}

std::string TextOf(const ConvShape& shape) {
  const auto both = [&](int64_t ConvAxis::*field) {
    return absl::StrCat(shape.height.*field, ",", shape.width.*field);
  };
  return absl::StrCat("x ", absl::StrJoin(shape.x_extents(), ","), " filter ",
                      absl::StrJoin(shape.filter_extents(), ","), " y ",
                      absl::StrJoin(shape.y_extents(), ","), " stride ", both(&ConvAxis::stride),
                      " padding ", both(&ConvAxis::padding), " dilation ",
                      both(&ConvAxis::dilation), " ", NameOf(shape.mode));
}

ConvCase::ConvCase(const ConvShape& shape, CanonicalCsr filter, DType images, uint64_t seed)
    : shape(shape),
      filter(std::move(filter)),
      x(RandomDense(Layout::In(Order::kRowMajor, shape.x()), images, 2 * seed + 11)),
      dy(RandomDense(Layout::In(Order::kRowMajor, shape.y()), images, 2 * seed + 12)) {}

absl::Status ConvCase::Verify(ConvKind kind, View answer) const {
  const std::vector<double> xs = ToDoubles(x.array().values);
  const std::vector<double> dys = ToDoubles(dy.array().values);
  const std::vector<double> values = ToDoubles(filter.values());
  const MatrixShape expected =
      std::array{shape.y(), shape.x(), MatrixShape{filter.entries(), 1}}[static_cast<size_t>(kind)];
  if (answer.layout.shape() != expected) return absl::DataLossError("it has another shape");
  std::vector<Exact> exact(expected.size());
  ForEachTerm(shape, filter, [&](int64_t in_x, int64_t entry, int64_t in_y) {
    if (kind == ConvKind::kFprop) exact[in_y].Add(xs[in_x], values[entry]);
    if (kind == ConvKind::kDgrad) exact[in_x].Add(dys[in_y], values[entry]);
    if (kind == ConvKind::kWgrad) exact[entry].Add(xs[in_x], dys[in_y]);
  });
  const double underflow = answer.dtype == DType::kF16 ? 0x1p-25 : 0;
  for (size_t at = 0; const std::vector<double>& row : ToRows(answer)) {
    for (const double found : row) {
      const Exact& each = exact[at++];
      const auto sum = static_cast<double>(each.sum);
      const double summing =
          2 * (each.terms + 2) * UnitRoundoff(SumDType(x.dtype())) * each.magnitude;
      const double bound =
          summing + (std::abs(sum) + summing) * UnitRoundoff(answer.dtype) + underflow;
      if (std::isfinite(sum) ? std::abs(found - sum) <= bound
                             : found == sum || (std::isnan(found) && std::isnan(sum))) {
        continue;
      }
      return absl::DataLossError(absl::StrCat(NameOf(kind), " of ", TextOf(shape), ": row ",
                                              (at - 1) / row.size(), ", column ",
                                              (at - 1) % row.size(), " is ", found, ", not ", sum));
    }
  }
  return absl::OkStatus();
}

Dense ConvCase::Unfolded() const {
  const Rows pixels = ToRows(x.view());
  Rows window(shape.filter().columns, std::vector<double>(shape.y().rows));
  for (int64_t row = 0; row < std::ssize(window); ++row) {
    for (int64_t pixel = 0; pixel < shape.y().rows; ++pixel) {
      const int64_t source = SourceOf(shape, pixel, row / shape.channels);
      if (source >= 0) window[row][pixel] = pixels[source][row % shape.channels];
    }
  }
  return DenseOf(window, x.dtype());
}

}  // namespace sparsewire
