#include "core/io/byte_source.h"

#include <algorithm>

#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {

absl::StatusOr<int64_t> ByteSource::Read(std::span<char> bytes) {
  // Sources report their progress after each piece.
  constexpr int64_t kLargestPiece = 16 * kMiB;
  int64_t filled = 0;
  while (filled < std::ssize(bytes)) {
    const int64_t piece = std::min(std::ssize(bytes) - filled, kLargestPiece);
    ASSIGN_OR_RETURN(const int64_t count, ReadSome(bytes.subspan(filled, piece)));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

}  // namespace sparsewire
