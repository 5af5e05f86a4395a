#include "proto/conv_codec.h"

#include "proto/enum_codec.h"

namespace sparsewire {
namespace {

Size2d Decode(const v1::Size2d& message) { return {message.height(), message.width()}; }

void Encode(Size2d size, v1::Size2d& message) {
  message.set_height(size.height);
  message.set_width(size.width);
}

}  // namespace

absl::StatusOr<ConvKind> DecodeConvKind(v1::ConvKind kind) {
  return DecodeInOrder<ConvKind>("kind", kind, 1, v1::ConvKind_MAX);
}

absl::StatusOr<ConvGeometry> DecodeConvGeometry(const v1::ConvGeometry& message) {
  ConvGeometry geometry = {.padding = Decode(message.padding()),
                           .same_padding = message.same_padding()};
  if (message.has_filter_size()) geometry.filter_size = Decode(message.filter_size());
  if (message.has_stride()) geometry.stride = Decode(message.stride());
  if (message.has_dilation()) geometry.dilation = Decode(message.dilation());
  if (message.has_groups()) geometry.groups = message.groups();
  if (message.has_output_size()) geometry.output_size = Decode(message.output_size());
  ASSIGN_OR_RETURN(geometry.mode,
                   DecodeInOrder<ConvMode>("mode", message.mode(), 1, v1::ConvMode_MAX));
  return geometry;
}

v1::ConvKind EncodeConvKind(ConvKind kind) {
  return static_cast<v1::ConvKind>(static_cast<int>(kind) + 1);
}

v1::ConvGeometry EncodeConvGeometry(const ConvGeometry& geometry) {
  v1::ConvGeometry message;
  if (geometry.filter_size) Encode(*geometry.filter_size, *message.mutable_filter_size());
  Encode(geometry.stride, *message.mutable_stride());
  Encode(geometry.padding, *message.mutable_padding());
  message.set_same_padding(geometry.same_padding);
  Encode(geometry.dilation, *message.mutable_dilation());
  message.set_groups(geometry.groups);
  message.set_mode(static_cast<v1::ConvMode>(static_cast<int>(geometry.mode) + 1));
  if (geometry.output_size) Encode(*geometry.output_size, *message.mutable_output_size());
  return message;
}

}  // namespace sparsewire
