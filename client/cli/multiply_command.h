#pragma once

#include <optional>
#include <string>
#include <variant>

#include "client/cli/catalog_commands.h"
#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

struct MultiplyArguments {
  std::string reference;
  std::string x;  // A file, or "stored:NAME". So are the operands of the epilogue.
  Op op = Op::kNone;
  StatedEpilogue<std::string> epilogue;
  bool deterministic = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
  StoreOptions storing;
};

struct Multiplied {
  std::string name;
  CallInfo call;
  Dense y;  // A vector if x is one.
  std::optional<std::string> output;
};

using MultiplyOutcome = std::variant<Multiplied, Stored>;

// x is cast to the matrix's dtype, but f32 stays f32 on a matrix of 16-bit floats, and nothing is
// rounded to an integer. On a real matrix, anything complex gives a complex result.
// c is cast to the dtype of the result.
absl::StatusOr<MultiplyOutcome> Run(const Client& client, const MultiplyArguments& arguments);

}  // namespace sparsewire::cli
