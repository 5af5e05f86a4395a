// NumPy's format for one dense array. Pickled objects are refused, never run.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/io/byte_source.h"
#include "core/io/file.h"
#include "core/io/four_axes.h"
#include "core/io/tensor.h"

namespace sparsewire {

// Each reader gives f64 for booleans, and for the integer types that have no dtype here.

// Keeps the order of the elements and states it in strides, but four axes come row-major.
absl::StatusOr<FoldedArray> ReadNpy(ByteSource& source, FourAxes meaning);

// Of up to three extents.
absl::StatusOr<Tensor> ReadNpyTensor(ByteSource& source);

// One string, of bytes or of Unicode. Only ASCII comes through unharmed.
absl::StatusOr<std::string> ReadNpyString(ByteSource& source);

// Shares the tensor's memory. NumPy has no bf16, so `tensor` must have another dtype.
absl::Cord SerializeNpy(const Tensor& tensor);
absl::Cord SerializeNpy(absl::string_view text);

absl::Status WriteNpy(const Array& dense, ByteSink sink);
absl::Status WriteNpyTensor(const Tensor& tensor, ByteSink sink);

}  // namespace sparsewire
