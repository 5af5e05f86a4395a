// Matrices as lines of text, printed on all cores. A value gets the fewest digits that read back
// exactly as an f64, whatever its dtype; a complex one is two numbers with a space between.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "core/io/file.h"
#include "core/view.h"

namespace sparsewire {

// What stands for each row and each column. Where either is empty, numbers do.
struct NodeCells {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
};

// The row, the column and the value of each entry.
absl::Status WriteEntryLines(const CanonicalCsr& matrix, int first_index, char separator,
                             ByteSink sink, const NodeCells& nodes = {});

// Each element, column after column.
absl::Status WriteElementLines(View matrix, ByteSink sink);

// A line for each row of a real matrix. A whole first number gets ".0" if it is 0 or has others
// beside it, so that it cannot pass for a node, or for pandas' number of a row or a column.
absl::Status WriteRowLines(View matrix, char separator, ByteSink sink);

}  // namespace sparsewire
