// The caller's views, as the operands and the result of a call.
#pragma once

#include <optional>

#include "client/cpp/slices.h"
#include "client/cpp/sources.h"
#include "core/dense.h"

namespace sparsewire {

// That each element of a result has a place of its own.
inline absl::Status CheckDestination(const char* field, View y) {
  RETURN_IF_ERROR(CheckArray(field, DenseView(y)));
  if (y.layout.reach() >= y.layout.size() && WithoutRepeats(y.layout).size() == y.layout.size()) {
    return absl::OkStatus();
  }
  return Error(reason::kInvalidShape, field, " is ", y.rows(), " x ", y.columns(), " with strides ",
               y.layout.row_stride, ", ", y.layout.column_stride, ", so its elements overlap");
}

inline std::optional<Operand> IfSet(View view) {
  if (view.layout == Layout()) return std::nullopt;
  return DenseView(view);
}

}  // namespace sparsewire
