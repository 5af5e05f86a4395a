#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/dtype.h"

namespace sparsewire {

// Is told how much of a job is done, on one thread at a time.
using ReadProgress = std::function<void(int64_t done, int64_t total)>;

// What the nodes of an edge list are.
enum class Nodes : uint8_t {
  kAuto,       // Labels if they are names, or numbers that lie far apart. Otherwise positions.
  kPositions,  // The numbers of rows and columns.
  kLabels,     // Sources and targets are one set of labels, so the matrix is square.
  kBipartite,  // The sources label the rows, and the targets the columns.
};

inline constexpr std::array kNodeKinds = {Nodes::kAuto, Nodes::kPositions, Nodes::kLabels,
                                          Nodes::kBipartite};

inline const char* NameOf(Nodes nodes) {
  return std::array{"auto", "positions", "labels", "bipartite"}[static_cast<size_t>(nodes)];
}

struct ReadOptions {
  // Values are rounded to it, but one that it cannot hold is refused. If it is unset, floats keep
  // their dtype, text gives f64 or c128, and integers and booleans give f64. Only the integers of a
  // safetensors file stay as they are.
  std::optional<DType> dtype;

  std::optional<std::string> tensor;  // Of a safetensors file, which may then have others.
  bool transpose = false;

  // A text file is a dense table, with a row on each line, and not an edge list.
  bool table = false;
  // How many rows its use needs, if that is known. It only tells a header of numbers from a row.
  std::optional<int64_t> wanted_rows;

  // These four say what an edge list cannot. Other files ignore them. The first two make its nodes
  // positions.
  int first_index = 0;         // The number of the first node: 0 or 1.
  std::vector<int64_t> shape;  // Two extents. Empty gives the least square that has every node.
  // Which columns, counted from 1, hold the source, the target and, if there are three, the weight.
  // Empty takes those that a header row names, or else the first ones.
  std::vector<int> edge_columns;
  Nodes nodes = Nodes::kAuto;
  // These two are for a text file that does not show them: whether its first row names its columns,
  // and what parts its cells, which is one of tab, semicolon, comma, bar and space.
  std::optional<bool> header;
  std::optional<char> separator;

  ReadProgress progress;  // Counts bytes. May be empty.
};

}  // namespace sparsewire
