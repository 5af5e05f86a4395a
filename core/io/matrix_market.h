// The Matrix Market exchange format: https://math.nist.gov/MatrixMarket/formats.html
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "core/dense.h"
#include "core/io/file.h"
#include "core/io/gzip.h"

namespace sparsewire {

// A coordinate file gives COO in the file's order, with any mirrored entries last. An array file
// gives a column-major dense array. Values are f64 unless `dtype` says otherwise. Errors name the
// line at fault.
absl::StatusOr<Array> ReadMatrixMarket(InputFile& file, std::optional<DType> dtype);

// Values get the fewest digits that read back exactly as an f64, whatever their dtype.
absl::Status WriteMatrixMarket(const CanonicalCsr& matrix, ByteSink sink);
absl::Status WriteMatrixMarket(const Dense& matrix, ByteSink sink);

}  // namespace sparsewire
