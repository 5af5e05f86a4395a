// Pruning and compression to 2:4, with a report of what was lost.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "core/convert.h"
#include "core/recoder.h"

namespace sparsewire {

inline constexpr std::array kPrunings = {Pruning::kNone, Pruning::kPosition, Pruning::kMagnitude};

// "none", "position" or "magnitude".
const char* NameOf(Pruning pruning);

// The steps to take, in this order. It needs a threshold, a top_n, or a format of 2:4 or 1:2.
// Values that are kept are kept bit for bit, and NaN is larger than any other.
struct Compression {
  std::optional<double> threshold;  // Drops each value whose magnitude is at most this.
  std::optional<int64_t> top_n;     // Keeps the largest of each row. Ties go to the lower column.

  // Any but BSR. Unset is as in a Conversion, so a dense array gets zeros in place.
  std::optional<Format> format;
  GroupLayout layout = GroupLayout::kPlain;  // 2:4 and 1:2.
  Pruning prune = Pruning::kNone;            // 2:4 and 1:2.
};

struct CompressionReport {
  int64_t entries_before = 0;  // Both count non-zeros.
  int64_t entries_after = 0;
  int64_t bytes_before = 0;  // Of the source in its canonical form.
  int64_t bytes_after = 0;   // Of the result.
  // The Frobenius norm of what was dropped, over that of the source. 0 if nothing was dropped.
  double relative_error = 0;
  double largest_dropped = 0;  // A magnitude.
};

struct Compressed {
  Array array;  // Owns its memory.
  CompressionReport report;
};

// Checks `compression` against what it is to compress, such as whether the layout holds that shape
// and dtype, and returns the fewest bytes that the result can take. Errors start with the field at
// fault.
absl::StatusOr<int64_t> CheckCompression(const Outline& source, const Compression& compression);

// OVERFULL_GROUP names the first row and group that needs pruning, if none was asked for. Expand,
// of core/two_four.h, is the way back. For a View, pass Canonical::From(DenseView(view)).
absl::StatusOr<Compressed> Compress(const Canonical& source, const Compression& compression,
                                    const Recoder& recoder = Recoder::Host(),
                                    const ResultGuard& guard = {});

}  // namespace sparsewire
