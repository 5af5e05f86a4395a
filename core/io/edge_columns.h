// Which cells of an edge list's line are the source, the target and the weight.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/io/cells.h"

namespace sparsewire {

// Columns count from 0.
struct EdgeColumns {
  enum class Weights : uint8_t {
    kNone,
    kNoneSoFar,  // The first edge has none, so a number in that column would be ambiguous.
    kNumbers,
    kAttributes,  // NetworkX's dictionaries, such as {'weight': 2.5}.
  };

  // `stated` is ReadOptions::edge_columns, and is valid. If it is empty, they follow from the first
  // edge and from the header row, which may have no cells.
  static EdgeColumns From(const std::vector<int>& stated, const Cells& header, const Cells& edge);

  // 1 if there are no weights.
  absl::StatusOr<double> WeightOf(absl::string_view line, const Cells& cells) const;

  int source = 0;
  int target = 1;
  int weight = 2;
  Weights weights = Weights::kNone;
  int width = std::numeric_limits<int>::max();  // Which no edge may exceed.
  std::optional<int> rival_weight;  // Numbers that the header makes as likely to be the weights.
};

// Whether a row calls two of its columns source and target, or the like.
bool NamesNodes(const Cells& header);

// The same, or whether it is like "node1,node2" or "u,v,weight".
bool SpeaksOfEdges(const Cells& header);

// Whether a cell of a header row calls its column a time, a type or the like.
bool NamesNoNode(absl::string_view cell);

// The end of a message about a file that may be no edge list at all.
inline constexpr absl::string_view kTableHint =
    "; if the file is a dense table, put or convert it with --table";

// The end of a message about a cell that is not what was expected.
std::string ButFound(absl::string_view cell);

}  // namespace sparsewire
