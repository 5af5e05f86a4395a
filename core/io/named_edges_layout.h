// The layout of an edge list whose nodes are labels, so that no line shows by itself whether it is
// an edge, a header row or a title.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/io/edge_list_layout.h"

namespace sparsewire {

// The first lines of an edge list.
struct Preamble {
  bool is_csv = false;                 // By the name of the file.
  std::vector<TextLine> lines;         // Titles, a header row, and edges between names.
  std::vector<TextLine> marked_lines;  // Comments that MayBeName.
  std::string last_comment;            // Above the first of `lines`, without its mark.
};

// Whether a line starts as a comment does, but has several cells and no space after its mark.
bool MayBeName(absl::string_view line);

// Whether a line starts with a cell in quotes, and so is no comment among names.
bool IsQuotedName(absl::string_view line);

// The refusal of any other.
inline constexpr absl::string_view kNameOrComment =
    "may be a comment or an edge; put a space after the mark, or the name in quotes";

// Completes `layout`, for a preamble that has lines.
absl::StatusOr<EdgeListLayout> NamedEdgesLayout(const Preamble& preamble,
                                                const ReadOptions& options, EdgeListLayout layout);

}  // namespace sparsewire
