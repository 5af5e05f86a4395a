// The start of a dense table, and what it tells of the rest.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/io/edge_list_layout.h"

namespace sparsewire {

inline constexpr absl::string_view kTableComment = "# table:";

struct TableLayout {
  TextLine first_row;  // Has no text if there is none.
  char separator = kBlanks;
  int width = 0;  // In cells, with any index.
  bool has_header = false;
  bool has_index = false;            // The header row says that the first column numbers the rows.
  std::optional<MatrixShape> shape;  // If a comment states it.
  std::optional<TextLine> doubtful_header;  // Above a single column, it may be a faulty value.
};

// Whether `line` is neither blank nor a comment. A missing value may look like either.
bool IsTableRow(absl::string_view line);

// Reads the comments, titles and header row, and leaves `text` at the first row of numbers.
absl::StatusOr<TableLayout> ReadTableLayout(TextReader& text, const ReadOptions& options);

}  // namespace sparsewire
