// The product with an f32 x, on the ordinary cores. A block takes one warp's rows of a strip and
// one block of columns, and its warps take turns at the chunks.
#include "kernels/cuda/two_four/operand.cuh"
#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {
namespace {

constexpr int kWarps = 8;

// This thread's share of its two rows.
using RowSums = Pack<Pack<float, kBlockColumns>, 2>;

template <typename A>
__device__ void AddChunk(const Product& product, const Operand<A>& a, int32_t chunk,
                         int32_t first_column, RowSums& sums) {
  const int member = LaneIndex() % 4;
#pragma unroll
  for (int span = 0; span < 2 * kStepsPerChunk; ++span) {
    const uint32_t codes = Shuffle(a.codes.at[0], span, 4);
    const auto values = std::bit_cast<Pack<A, 8>>(a.values[span / 2]);
#pragma unroll
    for (int i = 0; i < 4; ++i) {  // Two entries of one group, for each row.
      const int row = i / 2;
      const int position = codes >> (16 * row + 4 * member + i % 2 * 2) & 3;
      const int64_t depth = int64_t{chunk} * 64 + 16 * span + 4 * member + position;
#pragma unroll
      for (int column = 0; column < kBlockColumns; ++column) {
        if (depth >= product.a.columns || first_column + column >= product.x.columns()) break;
        sums.at[row].at[column] +=
            values.at[span % 2 * 4 + i] * product.x.At<float>(depth, first_column + column);
      }
    }
  }
}

template <typename A>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    Multiply(const __grid_constant__ Product product, int32_t first_column) {
  __shared__ RowSums shares[kWarps][kWarpSize];
  const int32_t band = blockIdx.x / kBlockWarps;
  const int lane = LaneIndex();
  first_column += blockIdx.y * kBlockColumns;
  RowSums own = {};
  for (int32_t chunk = threadIdx.x / kWarpSize; chunk < product.a.chunks; chunk += kWarps) {
    const auto a = Operand<A>::Load(product.a.data + product.a.OffsetOf<A>(band, chunk),
                                    blockIdx.x % kBlockWarps);
    AddChunk(product, a, chunk, first_column, own);
  }
  shares[threadIdx.x / kWarpSize][lane] = own;
  __syncthreads();
  if (threadIdx.x >= kWarpRows * kBlockColumns) return;

  const int row = threadIdx.x / kBlockColumns;
  const int column = threadIdx.x % kBlockColumns;
  float sum = 0;
  for (int share = 0; share < 4 * kWarps; ++share) {
    sum += shares[share / 4][row / 2 * 4 + share % 4].at[row % 2].at[column];
  }
  const int64_t y_row = int64_t{blockIdx.x} * kWarpRows + row;
  if (y_row < product.y.rows() && first_column + column < product.y.columns()) {
    product.y.At<float>(y_row, first_column + column) = sum;
  }
}

}  // namespace

cudaError_t LaunchWidened(const Product& product, cudaStream_t stream) {
  constexpr int64_t kMostColumns = kBlockColumns * UINT16_MAX;  // What one grid can span.
  const auto kernel = product.a.dtype == DType::kF16 ? Multiply<Float16> : Multiply<BFloat16>;
  for (int64_t first = 0; first < product.y.columns(); first += kMostColumns) {
    const int64_t columns = std::min(kMostColumns, product.y.columns() - first);
    const dim3 grid(DivideUp(product.a.rows, kWarpRows), DivideUp(columns, kBlockColumns));
    kernel<<<grid, kWarps * kWarpSize, 0, stream>>>(product, first);
  }
  return cudaGetLastError();
}

}  // namespace sparsewire::two_four
