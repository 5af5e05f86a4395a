// Checks that the dtypes, shapes and batches of a call go together.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "core/stated_epilogue.h"

namespace sparsewire {

// op(A) x without its entries.
struct ProductOutline {
  std::string mention = "a";  // What messages call A.
  Outline a;
  Op op = Op::kNone;
  Outline x;
  std::string x_mention = "x";
};

// An epilogue that suits what it is applied to, but for the elements of its vectors.
struct CheckedStage {
  StatedEpilogue<Dense> epilogue;
  Outline p;  // In the dtype of the sums.
  Outline y;
};

absl::StatusOr<CheckedStage> CheckProduct(const ProductOutline& product,
                                          StatedEpilogue<Dense> epilogue);

absl::StatusOr<CheckedStage> CheckElementwise(const Outline& x, StatedEpilogue<Dense> epilogue);

}  // namespace sparsewire
