#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/cpp/types.h"

namespace sparsewire::cli {

// Writes all the scores below a header row, as lines of node and score, or of set, node and score.
// `path` has the extension of an edge list. Positions stand in where there are no labels.
absl::Status WriteScoreLines(const std::string& path, const PageRankResult& result,
                             const std::optional<Labels>& set_labels);

}  // namespace sparsewire::cli
