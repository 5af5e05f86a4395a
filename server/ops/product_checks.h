#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "core/epilogue.h"

namespace sparsewire {

// A Multiply without its entries.
struct ProductOutline {
  std::string label = "a";  // What messages call A.
  Outline a;
  Op op = Op::kNone;
  Outline x;
  Scalar alpha = 1;
  Scalar beta = 0;
  std::optional<Outline> c;
  std::optional<DType> dtype;  // Of the result.
};

// Checks that the dtypes, shapes and batches go together, and returns the outline of the result.
absl::StatusOr<Outline> CheckProduct(const ProductOutline& product);

}  // namespace sparsewire
