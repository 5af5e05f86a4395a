#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "core/epilogue.h"
#include "core/view.h"

namespace sparsewire {

// Holds answers to the promise about products: each element lies within 2 (n + 2) u sum |a||x| of
// the exact result, plus one rounding, where n counts the row's entries and u is the unit roundoff.
// Where the exact result is NaN or infinite, the answer must be the same. Thread-safe.
class ProductCheck {
 public:
  // Works out epilogue(a x) in a wider type, on all cores. Shapes and dtypes must agree.
  ProductCheck(const CanonicalCsr& a, View x, const Epilogue& epilogue = {});

  // DataLoss names the first element of `y` that is too far from the exact result.
  absl::Status Verify(View y) const;

  // The same, with `reference` in place of the exact result.
  absl::Status Compare(View y, View reference) const;

 private:
  DType dtype_;
  Layout layout_;
  std::vector<double> exact_;
  std::vector<double> tolerance_;
};

}  // namespace sparsewire
