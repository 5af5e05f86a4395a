// Rows that a layout cuts into parts. Each part leaves a partial sum, and a second kernel adds them
// in an order that depends only on how many they are.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "kernels/cuda/layout/builder.h"
#include "kernels/cuda/layout/pass.h"

namespace sparsewire {

// Its partial sums run up to those of the next such row.
struct CutRow {
  int32_t row;
  int32_t first_partial;
};

struct Cuts {
  int32_t partial_count = 0;
  int32_t row_count = 0;
  int32_t long_row_count = 0;
  const CutRow* rows = nullptr;        // With one more, to end the last.
  const int32_t* long_rows = nullptr;  // Which of them have partial sums enough for a warp.
};

// `rows` is kept memory, and has the one that ends the last.
Cuts ListCuts(Builder& builder, std::span<const CutRow> rows, int32_t partial_count);

cudaError_t LaunchSumCuts(const Cuts& cuts, const Pass& pass, cudaStream_t stream);

}  // namespace sparsewire
