#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/catalog_commands.h"
#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

struct Conv2dArguments {
  ConvKind kind = ConvKind::kFprop;
  std::string filter;
  // Each is a file, or "stored:NAME". So are the operands of the epilogue.
  std::optional<std::string> x;
  std::optional<std::string> dy;
  std::vector<int64_t> x_shape;  // Four extents, or none.
  ConvGeometry geometry;
  StatedEpilogue<std::string> epilogue;
  int64_t split_k = 0;
  bool dense_gradient = false;
  // At most one of these.
  std::optional<std::string> output;
  std::optional<std::string> store_as;
  StoreOptions storing;
};

// That the kind has what it needs, and nothing that it would not read.
absl::Status CheckSuitsKind(const Conv2dArguments& arguments);

struct Convolved {
  std::string name;  // Of the filter.
  ConvKind kind;
  CallInfo call;
  ConvExtents shapes;
  Outline result;
  std::optional<std::string> output;
  std::optional<Dense> values;  // If there is no output. Row-major, with no gaps.
};

// "y", "dx" or "dfilter".
const char* ResultNameOf(ConvKind kind);

using Conv2dOutcome = std::variant<Convolved, Stored>;

// Images are cast to the filter's dtype, unless that has 16 bits and x or dy is f32: then to f32.
// c is cast to the dtype of the result.
absl::StatusOr<Conv2dOutcome> Run(const Client& client, const Conv2dArguments& arguments);

}  // namespace sparsewire::cli
