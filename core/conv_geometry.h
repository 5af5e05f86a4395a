// A convolution as a caller states it, and its check against the shapes of the operands.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/conv_shape.h"

namespace sparsewire {

inline constexpr std::array kConvKinds = {ConvKind::kFprop, ConvKind::kDgrad, ConvKind::kWgrad};
inline constexpr std::array kConvModes = {ConvMode::kCrossCorrelation, ConvMode::kConvolution};

// "fprop", "dgrad" or "wgrad", and "cross_correlation" or "convolution".
const char* NameOf(ConvKind kind);
const char* NameOf(ConvMode mode);

struct Size2d {
  int64_t height = 0;
  int64_t width = 0;

  bool operator==(const Size2d&) const = default;
};

// Output p takes tap r from row p stride - padding + r dilation of the image, if there is one.
struct ConvGeometry {
  // R and S. If unset, the filter is a square with an odd side.
  std::optional<Size2d> filter_size;
  Size2d stride = {1, 1};
  Size2d padding = {0, 0};    // On each side.
  bool same_padding = false;  // Pads by dilation (R / 2), in place of `padding`.
  Size2d dilation = {1, 1};
  int64_t groups = 1;
  ConvMode mode = ConvMode::kCrossCorrelation;
  // P and Q. If unset, as many as have all their taps in the padded image.
  std::optional<Size2d> output_size;

  bool operator==(const ConvGeometry&) const = default;
};

// The convolution of images [N, H, W, C] by a filter that is the matrix [K, R S C/G]. In a shape
// that passes, N may be 0 but no other extent, and each extent of the three matrices and each
// coordinate of a tap has 32 bits. InvalidArgument names the values at fault.
absl::StatusOr<ConvShape> CheckConvShape(const std::array<int64_t, 4>& x, MatrixShape filter,
                                         const ConvGeometry& geometry);

}  // namespace sparsewire
