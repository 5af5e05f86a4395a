#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "absl/status/statusor.h"

namespace sparsewire {

// Parses a description of tensors. It refuses a key that occurs twice in an object, and deep
// nesting and long lists, which would take many times the memory of their text. The error is a
// predicate, for the caller to put a subject before.
absl::StatusOr<nlohmann::json> ParseJsonObject(std::string_view text);

}  // namespace sparsewire
