#pragma once

#include "absl/status/statusor.h"
#include "core/error.h"

namespace sparsewire {

// For an enum of the wire that has the values of core's, in the same order, from `first` to `last`.
// 0 is always core's first.
template <typename Core>
absl::StatusOr<Core> DecodeInOrder(const char* field, int value, int first, int last) {
  if (value >= 0 && value <= last) return static_cast<Core>(value == 0 ? 0 : value - first);
  return Error(reason::kInvalidField, field, " is ", value, ", which this release does not know");
}

}  // namespace sparsewire
