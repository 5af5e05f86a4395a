// A convolution as a product: the filter, or its transpose, times a window on some images. Free of
// Abseil, so that CUDA files can include it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/conv_shape.h"
#include "core/epilogue.h"
#include "core/view.h"

namespace sparsewire {

// Where the taps of a pixel of the result fall, along one axis of the images.
struct WindowAxis {
  int32_t sources = 1;  // Pixels of the images.
  int32_t pixels = 1;   // Of the result.
  int32_t taps = 1;
  int32_t stride = 1;
  // Tap t of output p meets input p stride + origin + t step.
  int32_t origin = 0;
  int32_t step = 1;

  static constexpr WindowAxis Of(const ConvAxis& axis, ConvMode mode, bool backward) {
    const bool turned = mode == ConvMode::kConvolution;
    return {static_cast<int32_t>(backward ? axis.outputs : axis.inputs),
            static_cast<int32_t>(backward ? axis.inputs : axis.outputs),
            static_cast<int32_t>(axis.taps),
            static_cast<int32_t>(axis.stride),
            static_cast<int32_t>((turned ? axis.span() - 1 : 0) - axis.padding),
            static_cast<int32_t>(turned ? -axis.dilation : axis.dilation)};
  }

  // Negative if the tap is skipped.
  constexpr int32_t Source(int32_t pixel, int32_t tap, bool backward) const {
    const int32_t offset = origin + tap * step;
    const int32_t at = backward ? pixel - offset : pixel * stride + offset;
    if (backward && stride > 1) return at % stride == 0 && at / stride < sources ? at / stride : -1;
    return at < sources ? at : -1;
  }

  // Of the taps of output 0, in a forward window.
  constexpr int32_t lowest() const { return origin + (step < 0 ? (taps - 1) * step : 0); }
  constexpr int32_t highest() const { return origin + (step > 0 ? (taps - 1) * step : 0); }
};

struct Pixel {
  int32_t image;
  int32_t row;
  int32_t column;
};

// Stands for the x of a product, and is never written out. It has a column for each of some pixels
// of the result, which holds the channels of each of that pixel's taps.
//
// The matrix falls into a block for each group and tap. A block's rows add to the group's channels
// of the result, and its columns meet the group's channels of the images. Forward, the matrix is
// the filter, with groups down and taps across. Backward, for dgrad, it is the transpose.
struct Window {
  struct Block {
    int32_t row;
    int32_t column;
  };

  View images;  // Row-major, with a row for each pixel. They start at a multiple of 16 bytes.
  WindowAxis height;
  WindowAxis width;
  int32_t groups = 1;
  int32_t block_rows = 1;
  int32_t block_columns = 1;
  bool backward = false;
  int32_t first_pixel = 0;  // Of the window's columns, counted through all the images.
  int32_t split_hint = 0;   // Into how many parts a kernel might divide each sum, if not 0.

  // For a shape that has passed CheckConvShape. The images are dy for dgrad, and else x.
  static constexpr Window Of(const ConvShape& shape, ConvKind kind, View images) {
    const bool backward = kind == ConvKind::kDgrad;
    const MatrixShape block = MatrixShape{shape.group_filters(), shape.group_channels()}.After(
        backward ? Op::kTranspose : Op::kNone);
    return {images,
            WindowAxis::Of(shape.height, shape.mode, backward),
            WindowAxis::Of(shape.width, shape.mode, backward),
            static_cast<int32_t>(shape.groups),
            static_cast<int32_t>(block.rows),
            static_cast<int32_t>(block.columns),
            backward};
  }

  constexpr int32_t taps() const { return height.taps * width.taps; }
  constexpr int64_t sources_per_image() const { return int64_t{height.sources} * width.sources; }
  constexpr int64_t pixels_per_image() const { return int64_t{height.pixels} * width.pixels; }

  constexpr Block BlockOf(int32_t group, int32_t tap) const {
    return {(backward ? tap : group) * block_rows, (backward ? group : tap) * block_columns};
  }

  constexpr Pixel PixelOf(int32_t column) const {
    const int32_t pixel = first_pixel + column;
    const int32_t line = pixel / width.pixels;
    return {line / height.pixels, line % height.pixels, pixel % width.pixels};
  }

  constexpr Pixel After(Pixel pixel) const {
    if (pixel.column + 1 < width.pixels) return {pixel.image, pixel.row, pixel.column + 1};
    if (pixel.row + 1 < height.pixels) return {pixel.image, pixel.row + 1, 0};
    return {pixel.image + 1, 0, 0};
  }

  // The row of `images` that a tap of a pixel meets. Negative if the tap is skipped.
  constexpr int32_t Source(Pixel pixel, int32_t tap) const {
    const int32_t row = height.Source(pixel.row, tap / width.taps, backward);
    const int32_t column = width.Source(pixel.column, tap % width.taps, backward);
    if (row < 0 || column < 0) return -1;
    return (pixel.image * height.sources + row) * width.sources + column;
  }

  // The channels of one group, in a row of `images`. X is the type of their dtype.
  template <typename X>
  constexpr const X* Channels(int32_t source, int32_t group) const {
    return &images.At<X>(source, group * block_columns);
  }
};

// Into how many parts, at most, the sums of Lane::Sample may be divided. The parts then take no
// more memory than the operands.
constexpr int64_t MostSampleSplits(View dy, const Window& x, View sums) {
  constexpr int64_t kMost = 1024;  // One thread adds them up.
  const int64_t operands = (dy.layout.size() + x.images.layout.size()) * SizeOf(dy.dtype);
  const int64_t fit = operands / sums.bytes();
  return std::max<int64_t>(std::min({fit, dy.columns(), int64_t{kMost}}), 1);
}

// Takes a sum through an epilogue with no gate, to a y that has the dtype of X or of its sums.
template <typename X>
SPARSEWIRE_HOST_DEVICE void StoreResult(Sum<X> sum, const Epilogue& epilogue, const MutableView& y,
                                        int64_t row, int64_t column) {
  if (y.dtype == kDTypeOf<X>) {
    y.At<X>(row, column) = epilogue.Apply<X>(sum, row, column);
  } else {
    y.At<Sum<X>>(row, column) = epilogue.Apply<Sum<X>>(sum, row, column);
  }
}

// Calls `visit(A{}, X{})` for real float dtypes that pass Multiplies.
template <typename Visitor>
constexpr decltype(auto) VisitWindowTypes(DType a, DType x, Visitor&& visit) {
  const auto with_x = [&]<typename A>(A) {
    return x == DType::kF32 ? visit(A{}, float{}) : visit(A{}, A{});
  };
  if (a == DType::kF16) return with_x(Float16{});
  if (a == DType::kBF16) return with_x(BFloat16{});
  return a == DType::kF32 ? visit(float{}, float{}) : visit(double{}, double{});
}

}  // namespace sparsewire
