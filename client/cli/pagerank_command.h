#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cpp/best_nodes.h"
#include "client/cpp/client.h"
#include "core/canonical.h"

namespace sparsewire::cli {

// How many of the best nodes are printed if the user asks for neither those nor a file.
inline constexpr int64_t kUsualBestNodes = 10;

struct PageRankArguments {
  std::string reference;
  bool transpose = false;
  // At most one of these. The second is a file, or "stored:NAME".
  std::vector<Seed> seeds;
  std::optional<std::string> seed_sets;
  PageRankSettings settings;
  bool accept_unconverged = false;
  std::optional<std::string> output;  // It gets all the scores, whatever k is.
};

struct Ranked {
  std::string name;
  CallInfo call;
  std::vector<Convergence> convergence;  // One for each set of seeds.
  Outline scores;                        // Of those in the output, or else of the best.
  std::optional<BestNodes> best;
  std::optional<std::string> output;
};

absl::StatusOr<Ranked> Run(const Client& client, const PageRankArguments& arguments);

}  // namespace sparsewire::cli
