// What a safetensors file says before its data: the length of a JSON header, and the header.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/buffer.h"
#include "core/dtype.h"

namespace sparsewire {

// What a header says of one tensor.
struct TensorEntry {
  std::string name;
  std::string code;  // Of its dtype, such as "BF16". It may be one that we lack, such as "F8_E4M3".
  std::vector<int64_t> shape;
  int64_t offset = 0;  // From the start of the file.

  std::optional<DType> dtype() const;
  int64_t bytes() const;
};

// The format's name for a dtype. It has none for c128.
std::string SafetensorsCode(DType dtype);

struct SafetensorsHeader {
  std::vector<TensorEntry> tensors;  // In the order of their data.
  std::map<std::string, std::string> metadata;
};

// Gives `size` bytes of a file, which has them, from `offset` on.
using ReadRange = absl::FunctionRef<absl::StatusOr<Buffer>(int64_t offset, int64_t size)>;

// Reads no data, but checks that the tensors cover it exactly. INVALID_FILE names the rule of the
// format that is broken.
absl::StatusOr<SafetensorsHeader> ReadSafetensorsHeader(int64_t file_size, ReadRange read);

// The size that a file of no more than `most_bytes` has if its header is right.
absl::StatusOr<int64_t> ClaimedSafetensorsSize(int64_t most_bytes, ReadRange read);

// Sorts the tensors, gives each an offset at which it is aligned, and returns the bytes that come
// before the first. Names must differ, and text must be UTF-8.
std::string PlaceTensors(SafetensorsHeader& header);

}  // namespace sparsewire
