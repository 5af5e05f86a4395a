#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "core/recoder.h"

namespace sparsewire {

// What to make of an array. Values are kept bit for bit unless this asks otherwise, explicit zeros
// among them; a dense array gives its non-zeros. A sparse result is sorted and has no duplicates.
struct Conversion {
  std::optional<Format> format;  // Unset keeps dense, 2:4 and 1:2, and gives any other as CSR.
  std::optional<DType> dtype;    // Rounds, but refuses a value that the dtype cannot hold.

  // The rest are for sparse results.
  bool drop_zeros = false;  // After the cast. BSR still stores every position of a block.
  DType index_dtype = DType::kI32;
  std::vector<int64_t> block_shape;  // Needed for BSR.
  // Gives each item room for exactly this many entries, and states its true count in `entries`. The
  // padding is zeros with indices of 0. An item with more entries is refused, unless `truncate`.
  std::optional<int64_t> capacity;
  bool truncate = false;  // Keeps the first entries, in the order of the format.

  // For 2:4 and 1:2, which refuse a group with too many non-zeros: Compress can prune it.
  GroupLayout layout = GroupLayout::kPlain;
};

// Checks `conversion` against what it is to convert, and returns the fewest bytes that the result
// can take, which for a dense one are all of them. Errors start with the field at fault.
absl::StatusOr<int64_t> CheckConversion(const Outline& source, const Conversion& conversion);

// Is told the bytes of a result before they are allocated, and may refuse them.
using ResultGuard = std::function<absl::Status(int64_t bytes)>;

// The result owns its memory, and shares with `source` what needs no change. A batch stays one.
absl::StatusOr<Array> Convert(const Canonical& source, const Conversion& conversion,
                              const Recoder& recoder = Recoder::Host(),
                              const ResultGuard& guard = {});

}  // namespace sparsewire
