#include "proto/conv_codec.h"

#include "proto/enum_codec.h"

namespace sparsewire {
namespace {

constexpr EnumPairs<ConvKind, v1::ConvKind> kKindPairs = {
    {ConvKind::kFprop, v1::CONV_KIND_FPROP},
    {ConvKind::kDgrad, v1::CONV_KIND_DGRAD},
    {ConvKind::kWgrad, v1::CONV_KIND_WGRAD},
    {ConvKind::kFprop, v1::CONV_KIND_UNSPECIFIED}};
constexpr EnumPairs<ConvMode, v1::ConvMode> kModePairs = {
    {ConvMode::kCrossCorrelation, v1::CONV_MODE_CROSS_CORRELATION},
    {ConvMode::kConvolution, v1::CONV_MODE_CONVOLUTION},
    {ConvMode::kCrossCorrelation, v1::CONV_MODE_UNSPECIFIED}};

Size2d Decode(const v1::Size2d& message) { return {message.height(), message.width()}; }

void Encode(Size2d size, v1::Size2d& message) {
  message.set_height(size.height);
  message.set_width(size.width);
}

}  // namespace

absl::StatusOr<ConvKind> DecodeConvKind(v1::ConvKind kind) {
  return DecodeEnum("kind", kKindPairs, kind);
}

absl::StatusOr<ConvGeometry> DecodeConvGeometry(const v1::ConvGeometry& message) {
  ConvGeometry geometry = {.padding = Decode(message.padding()),
                           .same_padding = message.same_padding()};
  if (message.has_filter_size()) geometry.filter_size = Decode(message.filter_size());
  if (message.has_stride()) geometry.stride = Decode(message.stride());
  if (message.has_dilation()) geometry.dilation = Decode(message.dilation());
  if (message.has_groups()) geometry.groups = message.groups();
  if (message.has_output_size()) geometry.output_size = Decode(message.output_size());
  ASSIGN_OR_RETURN(geometry.mode, DecodeEnum("mode", kModePairs, message.mode()));
  return geometry;
}

v1::ConvKind EncodeConvKind(ConvKind kind) { return EncodeEnum(kKindPairs, kind); }

v1::ConvGeometry EncodeConvGeometry(const ConvGeometry& geometry) {
  v1::ConvGeometry message;
  if (geometry.filter_size) Encode(*geometry.filter_size, *message.mutable_filter_size());
  Encode(geometry.stride, *message.mutable_stride());
  Encode(geometry.padding, *message.mutable_padding());
  message.set_same_padding(geometry.same_padding);
  Encode(geometry.dilation, *message.mutable_dilation());
  message.set_groups(geometry.groups);
  message.set_mode(EncodeEnum(kModePairs, geometry.mode));
  if (geometry.output_size) Encode(*geometry.output_size, *message.mutable_output_size());
  return message;
}

}  // namespace sparsewire
