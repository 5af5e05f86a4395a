#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "core/io/edge_list_layout.h"

namespace sparsewire {

// A dictionary of NetworkX's has blanks and commas that part nothing, so only its brace is kept.
Cells CellsOf(const TextLine& line, char separator);

// Whether a cell could be a weight.
bool IsNumber(absl::string_view cell);

// What parts the cells of the first lines of a file with names, any of which may hold the others.
absl::StatusOr<char> SeparatorOf(std::span<const TextLine> lines, bool is_csv);

}  // namespace sparsewire
