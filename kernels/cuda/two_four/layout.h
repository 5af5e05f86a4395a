// A 2:4 matrix of f16, bf16 or i8 in the order that the sparse tensor cores read it. Two strips
// make a band, which is stored chunk by chunk, with both strips' chunks side by side so that one
// copy fetches them. fragments.h lays a chunk out. Bands and chunks are made up with zeros.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/dtype.h"
#include "kernels/cuda/layout/builder.h"
#include "kernels/cuda/two_four/fragments.h"

namespace sparsewire::two_four {

// A block has two warpgroups, and each takes one strip of each of the block's bands.
inline constexpr int kBandStrips = 2;
inline constexpr int kBandRows = kBandStrips * kStripRows;
inline constexpr int kBlockWarps = kBandStrips * kStripWarps;

template <typename A>
inline constexpr int kBandChunkBytes = kBandStrips* ChunkBytes(sizeof(A));

struct Matrix {
  DType dtype = DType::kF16;
  int32_t rows = 0;
  int32_t columns = 0;
  int32_t bands = 0;
  int32_t chunks = 0;  // Of each band.
  const std::byte* data = nullptr;
  bool finite = true;  // No value is infinite or NaN.

  // A band past the last reads as the last.
  template <typename A>
  constexpr int64_t OffsetOf(int64_t band, int64_t chunk) const {
    return ((band < bands ? band : bands - 1) * chunks + chunk) * kBandChunkBytes<A>;
  }
};

// Calls `visit(A{})` for a dtype that the tensor cores take.
template <typename Visitor>
constexpr decltype(auto) VisitTensorType(DType dtype, Visitor&& visit) {
  if (dtype == DType::kI8) return visit(int8_t{});
  return dtype == DType::kF16 ? visit(Float16{}) : visit(BFloat16{});
}

// Declines a matrix unless each row stores two entries in each group of four columns. A ragged last
// group may leave out as many as lie past the last column.
std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a);

}  // namespace sparsewire::two_four
