#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/catalog_commands.h"
#include "client/cli/labelled_rows.h"
#include "client/cpp/best_nodes.h"
#include "client/cpp/client.h"
#include "core/canonical.h"

namespace sparsewire::cli {

struct PageRankArguments {
  std::string reference;
  bool transpose = false;
  // At most one of these. The second is a file, or "stored:NAME".
  TypedNodes seeds;
  std::optional<std::string> seed_sets;
  Matching matching;
  PageRankSettings settings;
  bool accept_unconverged = false;
  // At most one of these, which gets all the scores. The second takes no k.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
  StoreOptions storing;
};

struct Ranked {
  std::string name;
  CallInfo call;
  std::vector<Convergence> convergence;  // One for each set of seeds.
  Outline scores;                        // Of those in the output, or else of the best.
  std::optional<BestNodes> best;
  std::optional<std::string> output;
  std::optional<Labels> best_labels;  // That of each id.
  std::optional<Labels> set_labels;
  bool labels_left_out = false;  // Of the output.
  std::optional<Stored> stored;
};

absl::StatusOr<Ranked> Run(const Client& client, const PageRankArguments& arguments);

}  // namespace sparsewire::cli
