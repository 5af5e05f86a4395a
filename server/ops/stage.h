#pragma once

#include <cstdint>
#include <vector>

#include "core/epilogue.h"
#include "core/product_types.h"
#include "kernels/lane.h"

namespace sparsewire {

// What one caller makes of one product P. Its epilogue is in host memory.
struct Stage {
  Epilogue epilogue;
  int64_t rows = 0;           // Of P.
  DType sums = DType::kF32;   // Of P.
  DType dtype = DType::kF32;  // Of the result.
  int64_t items = 1;          // P holds so many, each below the last. A gate stays within each.

  int64_t result_rows() const { return rows / epilogue.rows_per_result(); }
  DType working() const { return WorkingDType(sums, dtype); }
};

// Whether one epilogue can do for the columns of both. Numbers are compared by their bits, since
// even the sign of a zero is the caller's own.
bool AreAlike(const Stage& a, const Stage& b);

// A stage's epilogue, with its operands in the lane's workspace.
struct UploadedEpilogue {
  UploadedEpilogue(Lane& lane, const Stage& stage, int64_t width);

  static int64_t Bytes(const Stage& stage, int64_t width);

  Epilogue epilogue;
  std::vector<Buffer> memory;
};

}  // namespace sparsewire
