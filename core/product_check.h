#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "core/epilogue.h"
#include "core/view.h"

namespace sparsewire {

// Holds answers to the promise about products: each element lies within 2 (n + 2) u sum |a||x| of
// the exact result, plus one rounding to its dtype, where n counts the row's entries and u is the
// unit roundoff of the sums. Where a real result is NaN or infinite, the answer must be the same; a
// complex one must not be finite. An epilogue widens the bound by what its steps can do to that
// error, and by their own roundings. Thread-safe.
class ProductCheck {
 public:
  // Works out epilogue(a x) in a wider type, on all cores. Shapes and dtypes must go together. The
  // answers have the dtype `result`, or else the usual one.
  ProductCheck(const CanonicalCsr& a, View x, const Epilogue& epilogue = {},
               std::optional<DType> result = std::nullopt);

  // DataLoss names the first element of `y` that is too far from the exact result.
  absl::Status Verify(View y) const;

  // The same, with `reference` in place of the exact result.
  absl::Status Compare(View y, View reference) const;

 private:
  template <typename A, typename X>
  void WorkOutRow(const CanonicalCsr& a, View x, const Epilogue& epilogue, int64_t row);

  template <typename Expected>
  absl::Status FirstMiss(View y, Expected expected) const;

  DType dtype_;
  Layout layout_;
  std::vector<double> real_;
  std::vector<double> imag_;  // Empty unless the result is complex.
  std::vector<double> tolerance_;
};

}  // namespace sparsewire
