// The start of an edge list, and what it tells of the rest.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/edge_columns.h"
#include "core/io/read_options.h"
#include "core/io/text_reader.h"

namespace sparsewire {

// How the comments start in which a file speaks of itself: "# shape: 3 x 4", "# nodes: labels".
inline constexpr absl::string_view kShapeComment = "# shape:";
inline constexpr absl::string_view kNodesComment = "# nodes:";

// The extents in a comment such as the first of those, if `line` is one and begins with `start`.
std::optional<MatrixShape> ShapeAfter(absl::string_view start, absl::string_view line);

inline constexpr absl::string_view kNoEdge = "the file ends before its first edge";

// Blanks come last, because they also pad the cells between any of the others.
inline constexpr std::array kSeparators = {'\t', ';', ',', '|', kBlanks};

struct TextLine {
  int64_t number = 0;
  std::string text;

  // kInvalidFile, which quotes the line and goes on with `fault`.
  absl::Status Refused(absl::string_view fault) const;
};

struct EdgeListLayout {
  // What the first row was taken for, if only the names in the rest of the file can bear that out.
  enum class Doubt : uint8_t { kNone, kHeader, kFirstEdge };

  char separator = kBlanks;
  EdgeColumns columns;
  std::vector<int64_t> shape;  // If the options or a comment state it.
  Nodes nodes = Nodes::kAuto;  // Stays so only if the first edge is between numbers.

  // The rest is for a file that was not found to start with such an edge.
  TextLine header;                    // Has no text if there is none.
  std::vector<TextLine> first_edges;  // They have been read already.
  Doubt doubt = Doubt::kNone;
};

// Reads the comments, titles and header row, and leaves `text` at the first edge that the result
// does not hold. `options` are valid, and `file_name` is in lower case.
absl::StatusOr<EdgeListLayout> ReadEdgeListLayout(TextReader& text, const ReadOptions& options,
                                                  absl::string_view file_name);

}  // namespace sparsewire
