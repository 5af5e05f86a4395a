// How every enum crosses the wire: by a table of pairs, so that the order of neither side matters.
#pragma once

#include <initializer_list>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/error.h"

namespace sparsewire {

// The first pair that matches counts. So "unspecified" is sent only if it comes before its alias.
template <typename Core, typename Wire>
using EnumPairs = std::initializer_list<std::pair<Core, Wire>>;

// For a reply, in which a later release may have more values.
template <typename Core, typename Wire>
std::optional<Core> FindEnum(EnumPairs<Core, Wire> pairs, Wire value) {
  for (const auto& [core, wire] : pairs) {
    if (wire == value) return core;
  }
  return std::nullopt;
}

template <typename Core, typename Wire>
absl::StatusOr<Core> DecodeEnum(const char* field, EnumPairs<Core, Wire> pairs, Wire value) {
  if (const std::optional<Core> core = FindEnum(pairs, value)) return *core;
  if (value == 0) return Error(reason::kInvalidField, field, " is not set");
  return Error(reason::kInvalidField, field, " is ", value, ", which this release does not know");
}

// A value that the table lacks goes as one that no release knows, since 0 would pass for a default.
template <typename Core, typename Wire>
Wire EncodeEnum(EnumPairs<Core, Wire> pairs, Core value) {
  for (const auto& [core, wire] : pairs) {
    if (core == value) return wire;
  }
  return static_cast<Wire>(-1);
}

}  // namespace sparsewire
