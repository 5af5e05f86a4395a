#pragma once

#include <optional>
#include <string>

#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

struct MultiplyArguments {
  std::string reference;
  std::string x;
  std::optional<std::string> c;
  std::optional<std::string> output;
  bool transpose = false;
  double alpha = 1;
  double beta = 1;  // Counts only with c.
};

struct Multiplied {
  std::string name;
  CallInfo call;
  Dense y;  // A vector if x is one.
  std::optional<std::string> output;
};

// x and c are cast to the matrix's dtype.
absl::StatusOr<Multiplied> Run(const Client& client, const MultiplyArguments& arguments);

}  // namespace sparsewire::cli
