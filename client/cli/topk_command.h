#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/catalog_commands.h"
#include "client/cli/labelled_rows.h"
#include "client/cpp/client.h"

namespace sparsewire::cli {

struct TopKArguments {
  std::string reference;
  // Each is a file, or "stored:NAME".
  std::optional<std::string> queries;
  std::optional<std::string> exclude;
  std::optional<std::string> allow;
  // In place of those three.
  TypedNodes query;
  std::vector<std::string> excluded_labels;
  std::vector<std::string> allowed_labels;
  Matching matching;
  int64_t k = kDefaultK;
  std::optional<double> min_score;
  bool transpose = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
  StoreOptions storing;
};

// That there are queries, and as many weights as they need.
absl::Status CheckQueries(const TopKArguments& arguments);

struct Searched {
  std::string name;
  TopKResult result;
  std::optional<std::string> output;
  std::optional<Labels> query_labels;
  bool labels_left_out = false;  // Of the output.
};

using TopKOutcome = std::variant<Searched, Stored>;

// The queries are cast as the x of multiply is. A filter that is a vector in a file is a list of
// ids.
absl::StatusOr<TopKOutcome> Run(const Client& client, const TopKArguments& arguments);

}  // namespace sparsewire::cli
