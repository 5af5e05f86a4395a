#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/dtype.h"

namespace sparsewire {

// Is told how much of a job is done, on one thread at a time.
using ReadProgress = std::function<void(int64_t done, int64_t total)>;

struct ReadOptions {
  // Values are rounded to it, but one that it cannot hold is refused. If it is unset, floats keep
  // their dtype, text gives f64 or c128, and integers and booleans give f64. Only the integers of a
  // safetensors file stay as they are.
  std::optional<DType> dtype;

  std::optional<std::string> tensor;  // Of a safetensors file, which may then have others.
  bool transpose = false;

  // These three say what an edge list cannot. Other files ignore them.
  int first_index = 0;         // The number of the first node: 0 or 1.
  std::vector<int64_t> shape;  // Two extents. Empty gives the least square that has every node.
  // Which columns, counted from 1, hold the source, the target and, if there are three, the weight.
  // Empty takes those that a header row names, or else the first ones.
  std::vector<int> edge_columns;

  ReadProgress progress;  // Counts bytes. May be empty.
};

}  // namespace sparsewire
