// The Matrix Market exchange format: https://math.nist.gov/MatrixMarket/formats.html
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/file.h"
#include "core/io/gzip.h"
#include "core/io/read_options.h"

namespace sparsewire {

// A coordinate file gives COO in the file's order, with any mirrored entries last. An array file
// gives a column-major dense array. Errors name the line at fault.
absl::StatusOr<Array> ReadMatrixMarket(InputFile& file, const ReadOptions& options);

// `array` is not a batch.
absl::Status WriteMatrixMarket(const Array& array, ByteSink sink);

}  // namespace sparsewire
