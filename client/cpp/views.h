// The caller's views, as the operands and the result of a call.
#pragma once

#include <numeric>
#include <optional>

#include "client/cpp/sources.h"
#include "core/dense.h"

namespace sparsewire {

// Two elements meet where some steps down equal some steps across. The fewest such steps are each
// the other's stride over the strides' greatest common divisor.
inline bool Overlaps(const Layout& layout) {
  const int64_t divisor = std::gcd(layout.row_stride, layout.column_stride);
  if (divisor == 0) return layout.size() > 1;
  return layout.column_stride / divisor < layout.rows &&
         layout.row_stride / divisor < layout.columns;
}

// That each element of a result has a place of its own.
inline absl::Status CheckDestination(const char* field, View y) {
  RETURN_IF_ERROR(CheckArray(field, DenseView(y)));
  if (!Overlaps(y.layout)) return absl::OkStatus();
  return Error(reason::kInvalidShape, field, " is ", y.rows(), " x ", y.columns(), " with strides ",
               y.layout.row_stride, ", ", y.layout.column_stride, ", so its elements overlap");
}

inline std::optional<Operand> IfSet(View view) {
  if (view.layout == Layout()) return std::nullopt;
  return DenseView(view);
}

}  // namespace sparsewire
