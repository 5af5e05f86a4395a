#pragma once

#include <complex>
#include <optional>
#include <string>
#include <variant>

#include "client/cli/catalog_commands.h"
#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

struct MultiplyArguments {
  std::string reference;
  std::string x;  // A file, or "stored:NAME". So is c.
  std::optional<std::string> c;
  Op op = Op::kNone;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 1;  // Counts only with c.
  std::optional<DType> dtype;     // Of the result.
  bool deterministic = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
};

struct Multiplied {
  std::string name;
  CallInfo call;
  Dense y;  // A vector if x is one.
  std::optional<std::string> output;
};

using MultiplyOutcome = std::variant<Multiplied, Stored>;

// x is cast to the matrix's dtype, but f32 stays f32 on a matrix of 16-bit floats, and nothing is
// rounded to an integer. On a real matrix, a complex x, c, alpha or beta gives a complex result.
// c is cast to the dtype of the result.
absl::StatusOr<MultiplyOutcome> Run(const Client& client, const MultiplyArguments& arguments);

}  // namespace sparsewire::cli
