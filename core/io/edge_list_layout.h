#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "core/io/cells.h"
#include "core/io/text_reader.h"

namespace sparsewire {

// What the comment starts with in which a file states its shape, as in "# shape: 3 x 4".
inline constexpr absl::string_view kShapeComment = "# shape:";

// How the lines of an edge list are to be read. Columns count from 0.
struct EdgeListLayout {
  enum class Weights : uint8_t {
    kNone,
    kNoneSoFar,  // The first edge has none, so a number in that column would be ambiguous.
    kNumbers,
    kAttributes,  // NetworkX's dictionaries, such as {'weight': 2.5}.
  };

  char separator = kBlanks;
  int source = 0;
  int target = 1;
  int weight = 2;
  Weights weights = Weights::kNone;
  int width = std::numeric_limits<int>::max();  // Of the header row, which no edge may exceed.
  std::vector<int64_t> shape;                   // If a comment states it.
};

// Reads the comments, titles and header row, and leaves `text` at the first edge, if there is one.
// `edge_columns` are those of ReadOptions, and are valid.
absl::StatusOr<EdgeListLayout> ReadEdgeListLayout(TextReader& text,
                                                  const std::vector<int>& edge_columns);

}  // namespace sparsewire
