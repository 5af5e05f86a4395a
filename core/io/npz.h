// The files of scipy.sparse.save_npz: a zip archive with a .npy member for each part of a matrix.
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/buffer.h"
#include "core/io/file.h"
#include "core/io/read_options.h"

namespace sparsewire {

// Keeps the file's format, except that DIA gives COO. A sparse vector becomes one column.
absl::StatusOr<Array> ReadNpz(Buffer file, ReadProgress progress);

// Keeps the format, but sorts, adds duplicates and drops padding. SciPy's matrices cannot hold
// 16-bit floats, so those are widened to f32.
absl::Status WriteNpz(const Array& sparse, ByteSink sink);

}  // namespace sparsewire
