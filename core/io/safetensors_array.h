// One array as a safetensors file. A dense one is the only tensor. A sparse one has a tensor for
// each of its parts, and the rest of its fields in __metadata__.
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/buffer.h"
#include "core/io/file.h"
#include "core/io/tensor.h"

namespace sparsewire {

absl::StatusOr<Array> ReadSafetensorsArray(const Buffer& file);

// A sparse array, which must be valid, is written as it is, with its order, duplicates and padding.
absl::Status WriteSafetensorsArray(const Array& array, ByteSink sink);

// A file whose only tensor this is.
absl::Status WriteSafetensorsTensor(const Tensor& tensor, ByteSink sink);

}  // namespace sparsewire
