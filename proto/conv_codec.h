// Between the messages of conv2d.proto and core's types.
#pragma once

#include "absl/status/statusor.h"
#include "core/conv_geometry.h"
#include "sparsewire/v1/conv2d.pb.h"

namespace sparsewire {

// Errors start with the name of the field at fault. The values are CheckConvShape's to check.
absl::StatusOr<ConvKind> DecodeConvKind(v1::ConvKind kind);
absl::StatusOr<ConvGeometry> DecodeConvGeometry(const v1::ConvGeometry& message);

v1::ConvKind EncodeConvKind(ConvKind kind);
v1::ConvGeometry EncodeConvGeometry(const ConvGeometry& geometry);

}  // namespace sparsewire
