// The tables of topk and pagerank, which show labels in place of ids where there are some.
#pragma once

#include <string>

#include "client/cli/pagerank_command.h"
#include "client/cli/topk_command.h"

namespace sparsewire::cli {

std::string HitsText(const Searched& searched);

// Empty if the best were not asked for.
std::string BestNodesText(const Ranked& ranked);

}  // namespace sparsewire::cli
