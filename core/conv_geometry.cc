#include "core/conv_geometry.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_join.h"
#include "core/error.h"

namespace sparsewire {
namespace {

std::string TextOf(Size2d size) { return absl::StrCat(size.height, " x ", size.width); }
std::string TextOf(MatrixShape shape) { return absl::StrCat(shape.rows, " x ", shape.columns); }
std::string TextOf(const std::array<int64_t, 4>& extents) { return absl::StrJoin(extents, " x "); }

absl::Status CheckSize(const char* field, std::optional<Size2d> size, int64_t least) {
  const auto is_valid = [least](int64_t each) { return each >= least && each <= kMaxExtent; };
  if (!size || (is_valid(size->height) && is_valid(size->width))) return absl::OkStatus();
  return Error(reason::kInvalidField, field, " is ", TextOf(*size), ", but each must be from ",
               least, " to ", kMaxExtent);
}

absl::Status CheckFields(const ConvGeometry& geometry) {
  RETURN_IF_ERROR(CheckSize("filter_size", geometry.filter_size, 1));
  RETURN_IF_ERROR(CheckSize("stride", geometry.stride, 1));
  RETURN_IF_ERROR(CheckSize("padding", geometry.padding, 0));
  RETURN_IF_ERROR(CheckSize("dilation", geometry.dilation, 1));
  RETURN_IF_ERROR(CheckSize("output_size", geometry.output_size, 1));
  if (geometry.same_padding && geometry.padding != Size2d{}) {
    return Error(reason::kInvalidField, "same_padding is set and padding is ",
                 TextOf(geometry.padding), ", but only one may be given");
  }
  if (geometry.groups >= 1) return absl::OkStatus();
  return Error(reason::kInvalidField, "groups is ", geometry.groups, ", but must be at least 1");
}

absl::Status CheckExtents(const std::array<int64_t, 4>& x, MatrixShape filter, int64_t groups) {
  const auto [images, height, width, channels] = x;
  if (images < 0 || std::min({height, width, channels}) < 1) {
    return Error(reason::kInvalidShape, "x is ", TextOf(x),
                 ", but of N, H, W and C only N may be 0, and none negative");
  }
  if (std::min(filter.rows, filter.columns) < 1) {
    return Error(reason::kInvalidShape, "the filter is ", TextOf(filter),
                 ", but must have a row and a column");
  }
  if (channels % groups != 0) {
    return Error(reason::kShapeMismatch, "x has ", channels, " channels, which do not divide into ",
                 groups, " groups");
  }
  if (filter.rows % groups == 0) return absl::OkStatus();
  return Error(reason::kShapeMismatch, "the filter has ", filter.rows,
               " rows, one for each channel of y, which do not divide into ", groups, " groups");
}

absl::StatusOr<Size2d> FilterSize(MatrixShape filter, const ConvShape& shape,
                                  std::optional<Size2d> stated) {
  const int64_t depth = shape.group_channels();
  const int64_t taps = filter.columns / depth;
  const int64_t side = std::llround(std::sqrt(static_cast<double>(taps)));
  const Size2d size = stated.value_or(Size2d{side, side});
  const int64_t needed = SaturatingProduct(size.height, size.width, depth);
  // Images with a quarter of the right channels would pass for those of a filter twice as wide.
  if (needed == filter.columns && (stated || side % 2 == 1)) return size;

  const std::string cause =
      absl::StrCat("the filter is ", TextOf(filter), " and x has ", shape.channels, " channels",
                   shape.groups == 1 ? "" : absl::StrCat(" in ", shape.groups, " groups"));
  if (stated) {
    return Error(reason::kShapeMismatch, cause, ", but with ", TextOf(size),
                 " taps the filter needs ", TextOf(size), " x ", depth, " columns");
  }
  if (filter.columns % depth != 0) {
    return Error(reason::kShapeMismatch, cause, ", but the filter needs ", depth,
                 " columns for each tap");
  }
  return Error(
      reason::kShapeMismatch, cause, ", so it has ", taps,
      " taps, which make no square with an odd side: check the channels, or state filter_size");
}

absl::StatusOr<ConvAxis> CheckAxis(const char* name, int64_t Size2d::*along, Size2d image,
                                   Size2d taps, const ConvGeometry& geometry) {
  ConvAxis axis = {image.*along, taps.*along, geometry.stride.*along, geometry.padding.*along,
                   geometry.dilation.*along};
  if (geometry.same_padding) axis.padding = axis.SamePadding();
  if (axis.span() > axis.padded()) {
    return Error(reason::kShapeMismatch, "the filter is larger than the padded image: in ", name,
                 ", ", axis.taps, " taps with a dilation of ", axis.dilation, " span ", axis.span(),
                 ", but the image has ", axis.inputs, " and a padding of ", axis.padding);
  }
  axis.outputs = geometry.output_size ? *geometry.output_size.*along : axis.WholeOutputs();
  const int64_t reach =
      SaturatingSum(SaturatingProduct(axis.outputs - 1, axis.stride), axis.span());
  if (std::max(reach, axis.padded()) <= kMaxExtent) return axis;
  return Error(reason::kTooLarge, "in ", name, ", an image of ", axis.inputs, " with a padding of ",
               axis.padding, " and ", axis.outputs, " outputs at a stride of ", axis.stride,
               " reach past ", kMaxExtent);
}

absl::Status CheckPixels(const char* name, const std::array<int64_t, 4>& extents) {
  const int64_t pixels =
      SaturatingProduct(extents[1], extents[2], std::max<int64_t>(extents[0], 1));
  if (std::max(pixels, extents[3]) <= kMaxExtent) return absl::OkStatus();
  return Error(reason::kTooLarge, name, " is ", TextOf(extents), ", but may have at most ",
               kMaxExtent, " pixels, and as many channels");
}

}  // namespace

const char* NameOf(ConvKind kind) {
  return std::array{"fprop", "dgrad", "wgrad"}[static_cast<size_t>(kind)];
}

const char* NameOf(ConvMode mode) {
  return mode == ConvMode::kConvolution ? "convolution" : "cross_correlation";
}

absl::StatusOr<ConvShape> CheckConvShape(const std::array<int64_t, 4>& x, MatrixShape filter,
                                         const ConvGeometry& geometry) {
  RETURN_IF_ERROR(CheckFields(geometry));
  RETURN_IF_ERROR(CheckExtents(x, filter, geometry.groups));
  RETURN_IF_ERROR(CheckPixels("x", x));
  if (std::max(filter.rows, filter.columns) > kMaxExtent) {
    return Error(reason::kTooLarge, "the filter is ", TextOf(filter), ", but may have at most ",
                 kMaxExtent, " rows and columns");
  }
  ConvShape shape = {.images = x[0],
                     .channels = x[3],
                     .filters = filter.rows,
                     .groups = geometry.groups,
                     .mode = geometry.mode};
  const Size2d image = {x[1], x[2]};
  ASSIGN_OR_RETURN(const Size2d taps, FilterSize(filter, shape, geometry.filter_size));
  ASSIGN_OR_RETURN(shape.height, CheckAxis("height", &Size2d::height, image, taps, geometry));
  ASSIGN_OR_RETURN(shape.width, CheckAxis("width", &Size2d::width, image, taps, geometry));
  RETURN_IF_ERROR(CheckPixels("y", shape.y_extents()));
  return shape;
}

}  // namespace sparsewire
