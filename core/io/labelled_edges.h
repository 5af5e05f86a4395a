#pragma once

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/edge_list_layout.h"

namespace sparsewire {

// The rest of an edge list whose nodes are labels, as COO in the file's order.
absl::StatusOr<Array> ReadLabelledEdges(TextReader& text, const EdgeListLayout& layout,
                                        DType dtype);

}  // namespace sparsewire
