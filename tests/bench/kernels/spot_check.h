#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "core/product_check.h"
#include "kernels/lane.h"

namespace sparsewire::bench {

// Holds a result in a back end's memory to the reference's error bound, without moving gigabytes:
// all of a small one, and otherwise some thousands of rows, in windows that are spread from the
// first row to the last and take in the longest.
class SpotCheck {
 public:
  struct Window {
    int64_t first = 0;
    int64_t rows = 0;
  };

  // Works out those rows of a x, gated in interleaved pairs. The results have an OperandLayout, and
  // the dtype `result` or else that of the sums.
  SpotCheck(const CanonicalCsr& a, View x, Gate gate = Gate::kNone,
            std::optional<DType> result = std::nullopt);

  const Epilogue& epilogue() const { return epilogue_; }
  DType result() const { return result_; }
  const std::vector<Window>& windows() const { return windows_; }

  // Puts wrong numbers in the windows, so that the last kernel's answer cannot pass for the next's.
  void Poison(Lane& lane, MutableView y) const;

  // Waits for the lane. DataLoss names the first wrong element.
  absl::Status Verify(Lane& lane, View y) const;

 private:
  Epilogue epilogue_;
  DType result_;
  std::vector<Window> windows_;       // On the result.
  std::vector<ProductCheck> checks_;  // One for each window.
  Buffer poison_;                     // Enough for the longest window.
};

}  // namespace sparsewire::bench
