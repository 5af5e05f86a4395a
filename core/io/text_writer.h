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

}  // namespace sparsewire
