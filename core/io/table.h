// A dense matrix as text with a row on each line, as NumPy, pandas and spreadsheets save one.
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/file.h"
#include "core/io/read_options.h"
#include "core/io/text_reader.h"

namespace sparsewire {

// Whether the next line, which stays the next, is a comment such as "# table: 1 x 4".
absl::StatusOr<bool> StartsAsTable(TextReader& text);

// Dense and row-major. One column is a vector, and so is one row unless that comment says
// otherwise.
absl::StatusOr<Array> ReadTable(TextReader& text, const ReadOptions& options);

// `dense` is not a batch. There is no header row, and the comment only if the shape needs it.
absl::Status WriteTable(const Array& dense, char separator, ByteSink sink);

}  // namespace sparsewire
