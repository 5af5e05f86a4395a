#include "kernels/cuda/layout/pack.cuh"
#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {

// A thread turns a word of each of 32 rows into a sector of each of four columns.
cudaError_t LaunchTranspose(View from, MutableView to, cudaStream_t stream) {
  constexpr int kColumns = sizeof(uint32_t);
  const int64_t words = DivideUp(from.columns(), kColumns);
  return ForEach(
      DivideUp(from.rows(), kTransposedRows) * words, stream, [=] __device__(int64_t index) {
#if __CUDA_ARCH__ >= 900
        cudaTriggerProgrammaticLaunchCompletion();  // The product can fetch A meanwhile.
#endif
        const int64_t row = index / words * kTransposedRows;
        const int64_t column = index % words * kColumns;
        Pack<uint32_t, kTransposedRows / 4> turned[kColumns] = {};
#pragma unroll
        for (int i = 0; i < kTransposedRows; ++i) {
          const uint32_t word =
              row + i < from.rows() ? LoadCached<uint32_t>(&from.At<int8_t>(row + i, column)) : 0;
#pragma unroll
          for (int j = 0; j < kColumns; ++j)
            turned[j].at[i / 4] |= (word >> 8 * j & 0xff) << i % 4 * 8;
        }
#pragma unroll
        for (int j = 0; j < kColumns; ++j) {
          if (column + j >= from.columns()) break;
          *reinterpret_cast<decltype(+turned)>(&to.At<int8_t>(row, column + j)) = turned[j];
        }
      });
}

}  // namespace sparsewire::two_four
