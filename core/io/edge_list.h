// A graph as lines of source, target and perhaps weight, which are a row, a column and a value.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/file.h"
#include "core/io/gzip.h"
#include "core/io/read_options.h"

namespace sparsewire {

// COO in the file's order, with labels unless its nodes are positions. Errors name the line at
// fault. A file that the options or its first line call a table is read as one instead.
absl::StatusOr<Array> ReadEdgeList(InputFile& file, const ReadOptions& options);

// The order of the square that edges give, if they are read with nothing stated. Nothing if their
// nodes lie so far apart that they are read as labels. There is at least one edge.
std::optional<int64_t> OrderImpliedBy(const Array& coo);

// `sparse` is not a batch. Nodes are its labels, or else count from 0. There is a header row unless
// they are positions parted by spaces, and a comment states what the edges do not imply.
absl::Status WriteEdgeList(const Array& sparse, char separator, ByteSink sink);

}  // namespace sparsewire
