#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/catalog_commands.h"
#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

struct SolveArguments {
  std::string reference;
  // Each is a file, or "stored:NAME".
  std::string b;
  std::optional<std::string> x0;
  Op op = Op::kNone;
  SolveSettings settings;
  bool accept_unconverged = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
  StoreOptions storing;
};

struct Solved {
  std::string name;
  CallInfo call;
  std::vector<Convergence> convergence;  // One for each column of b.
  std::variant<Dense, Stored> x;
  std::optional<std::string> output;
};

// b and x0 are cast to the matrix's dtype, or to f32 if that has 16 bits. On a real matrix, a
// complex b gives a complex x.
absl::StatusOr<Solved> Run(const Client& client, const SolveArguments& arguments);

}  // namespace sparsewire::cli
