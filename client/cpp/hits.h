// The matrices of hits that TopK calls give.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire {

// The hits of a reply as a TopKResult holds them, or BAD_REPLY. Their indices have been checked.
absl::StatusOr<Array> CheckedHits(Array decoded, std::optional<int64_t> queries);

// Checked hits, each below the last. There is at least one part.
absl::StatusOr<Array> JoinHits(std::span<const Array> parts);

}  // namespace sparsewire
