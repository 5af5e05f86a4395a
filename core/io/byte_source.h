#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"

namespace sparsewire {

// Bytes that are read once, from their start. Errors do not say where they come from.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `bytes` and returns how many there were, which is fewer only at the end.
  absl::StatusOr<int64_t> Read(std::span<char> bytes);

  // No more than this can be read in all, so a header that claims more is wrong.
  virtual int64_t most_bytes() const = 0;

 protected:
  // Deflate spends at least two bits on a run of 258 bytes.
  static constexpr int64_t kBestDeflateRatio = 1032;

  // Reads at least one byte, unless none is left.
  virtual absl::StatusOr<int64_t> ReadSome(std::span<char> bytes) = 0;
};

}  // namespace sparsewire
