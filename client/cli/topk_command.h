#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "client/cli/catalog_commands.h"
#include "client/cpp/client.h"

namespace sparsewire::cli {

struct TopKArguments {
  std::string reference;
  // Each is a file, or "stored:NAME".
  std::string queries;
  std::optional<std::string> exclude;
  std::optional<std::string> allow;
  int64_t k = kUsualHits;
  std::optional<double> min_score;
  bool transpose = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
};

struct Searched {
  std::string name;
  TopKResult result;
  std::optional<std::string> output;
};

using TopKOutcome = std::variant<Searched, Stored>;

// The queries are cast as the x of multiply is. A filter that is a vector is a list of ids.
absl::StatusOr<TopKOutcome> Run(const Client& client, const TopKArguments& arguments);

}  // namespace sparsewire::cli
