// A graph as lines of source, target and perhaps weight, which are a row, a column and a value.
#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/file.h"
#include "core/io/gzip.h"
#include "core/io/read_options.h"

namespace sparsewire {

// COO in the file's order. Errors name the line at fault.
absl::StatusOr<Array> ReadEdgeList(InputFile& file, const ReadOptions& options);

// `sparse` is not a batch. Nodes count from 0. There is a header row unless `separator` is a space,
// and a comment states the shape if the edges do not imply it.
absl::Status WriteEdgeList(const Array& sparse, char separator, ByteSink sink);

}  // namespace sparsewire
