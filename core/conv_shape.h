// The sizes of a convolution, in CUTLASS's letters: x is [N, H, W, C], the filter [K, R, S, C/G]
// and y [N, P, Q, K]. Counts saturate. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <array>
#include <cstdint>

#include "core/shapes.h"

namespace sparsewire {

// Which of y, the gradient of x and the gradient of the filter is computed.
enum class ConvKind : uint8_t { kFprop, kDgrad, kWgrad };

// A true convolution turns the filter by half a circle. Neural networks do not.
enum class ConvMode : uint8_t { kCrossCorrelation, kConvolution };

// The height or the width of a convolution.
struct ConvAxis {
  int64_t inputs = 1;  // H or W.
  int64_t taps = 1;    // R or S.
  int64_t stride = 1;
  int64_t padding = 0;  // On each side.
  int64_t dilation = 1;
  int64_t outputs = 1;  // P or Q.

  // From the first tap to the last, both included.
  constexpr int64_t span() const { return SaturatingSum(SaturatingProduct(taps - 1, dilation), 1); }
  constexpr int64_t padded() const { return SaturatingSum(inputs, padding, padding); }

  // How many outputs have all their taps in the padded image. There must be one.
  constexpr int64_t WholeOutputs() const { return (padded() - span()) / stride + 1; }

  // The padding that keeps the size, at a stride of 1 and with an odd number of taps.
  constexpr int64_t SamePadding() const { return SaturatingProduct(dilation, taps / 2); }

  friend constexpr bool operator==(const ConvAxis&, const ConvAxis&) = default;
};

// CheckConvShape, in conv_geometry.h, says which are valid.
struct ConvShape {
  int64_t images = 1;  // N.
  ConvAxis height;
  ConvAxis width;
  int64_t channels = 1;  // C.
  int64_t filters = 1;   // K.
  int64_t groups = 1;    // G.
  ConvMode mode = ConvMode::kCrossCorrelation;

  constexpr int64_t taps() const { return SaturatingProduct(height.taps, width.taps); }
  constexpr int64_t group_channels() const { return channels / groups; }
  constexpr int64_t group_filters() const { return filters / groups; }

  constexpr std::array<int64_t, 4> x_extents() const {
    return {images, height.inputs, width.inputs, channels};
  }
  constexpr std::array<int64_t, 4> filter_extents() const {
    return {filters, height.taps, width.taps, group_channels()};
  }
  constexpr std::array<int64_t, 4> y_extents() const {
    return {images, height.outputs, width.outputs, filters};
  }

  // The same three as matrices. Images have a row for each pixel, and a column for each channel.
  constexpr MatrixShape x() const {
    return {SaturatingProduct(images, height.inputs, width.inputs), channels};
  }
  constexpr MatrixShape filter() const {
    return {filters, SaturatingProduct(taps(), group_channels())};
  }
  constexpr MatrixShape y() const {
    return {SaturatingProduct(images, height.outputs, width.outputs), filters};
  }

  // The dense product that a kind amounts to, as CUTLASS counts it.
  constexpr GemmShape ImplicitGemm(ConvKind kind) const {
    if (kind == ConvKind::kFprop) return {y().rows, filters, filter().columns};
    if (kind == ConvKind::kDgrad) return {x().rows, channels, SaturatingProduct(taps(), filters)};
    return {filters, SaturatingProduct(taps(), channels), y().rows};
  }

  friend constexpr bool operator==(const ConvShape&, const ConvShape&) = default;
};

}  // namespace sparsewire
