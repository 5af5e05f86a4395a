// NumPy's format for one dense array.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/dense.h"
#include "core/io/file.h"
#include "core/io/gzip.h"

namespace sparsewire {

// A dense array of one or two extents; a scalar becomes a vector of one element. Unless `dtype`
// says otherwise, f32 stays f32 and all else becomes f64. Pickled objects are refused, never run.
absl::StatusOr<Array> ReadNpy(InputFile& file, std::optional<DType> dtype);

absl::Status WriteNpy(const Dense& array, ByteSink sink);

}  // namespace sparsewire
