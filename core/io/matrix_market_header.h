#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/io/symmetry.h"
#include "core/io/text_reader.h"

namespace sparsewire {

// What the banner and the size line of a Matrix Market file declare.
struct MatrixMarketHeader {
  bool vector = false;      // It has one column, which its lines do not mention.
  bool coordinate = false;  // Lines give positions. Otherwise they run down the columns.
  bool pattern = false;     // Lines give no value, and each stands for a 1.
  bool complex = false;     // A value is two numbers.
  Symmetry symmetry = Symmetry::kGeneral;
  int64_t rows = 0;
  int64_t columns = 1;
  int64_t entries = 0;  // The lines of data, before any mirroring.
};

// Reads through the size line. Refuses more entries than a file of `most_bytes` can hold.
absl::StatusOr<MatrixMarketHeader> ReadMatrixMarketHeader(TextReader& text, int64_t most_bytes);

}  // namespace sparsewire
