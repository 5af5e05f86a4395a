// Conversion and compression in this process, without a server. The results own their memory, and
// are those that the calls of the same names would give.
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/compress.h"
#include "core/convert.h"
#include "core/error.h"

namespace sparsewire {

// `source` may have any format. Format::kDense is the way back from 2:4 and 1:2.
absl::StatusOr<Array> Convert(const Array& source, const Conversion& conversion);

// Prunes an array, or packs it as 2:4 or 1:2. The result has the `array` and a `report`.
absl::StatusOr<Compressed> Compress(const Array& source, const Compression& compression);

}  // namespace sparsewire
