#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/conv_geometry.h"
#include "core/stated_epilogue.h"
#include "server/ops/computation.h"

namespace sparsewire {

// conv2d.proto describes each field.
struct Conv2dInputs {
  ConvKind kind = ConvKind::kFprop;
  Operand filter;
  std::optional<Operand> x;
  std::optional<Operand> dy;
  std::array<int64_t, 4> x_shape = {};
  ConvGeometry geometry;
  StatedEpilogue<Operand> epilogue;  // Has c if beta is not 0.
  int64_t split_k = 0;
  bool dense_gradient = false;
};

// Never blocks.
void Conv2d(const Context& context, Conv2dInputs request, AdmittedCall call);

}  // namespace sparsewire
