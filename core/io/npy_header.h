#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/io/byte_source.h"

namespace sparsewire {

// What comes before the data of a .npy file.
struct NpyHeader {
  std::string descr;  // NumPy's name for the element type, such as "<f8".
  bool fortran_order = false;
  std::vector<int64_t> shape;
};

// Reads versions 1.0 to 3.0, and leaves `source` at the first byte of the data.
absl::StatusOr<NpyHeader> ReadNpyHeader(ByteSource& source);

// Version 1.0, padded so that the data is aligned.
std::string SerializeNpyHeader(const NpyHeader& header);

}  // namespace sparsewire
