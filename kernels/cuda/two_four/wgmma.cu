// wgmma.cuh on a matrix. A kernel may start while the one before it still runs. It fills its ring
// with A meanwhile, which hides the gap between the layers of a chain.
#include "kernels/cuda/two_four/tensor_map.h"
#include "kernels/cuda/two_four/wgmma.cuh"

namespace sparsewire::two_four {
namespace {

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
__device__ bool built_for_hopper = true;
#else
__device__ bool built_for_hopper = false;
#endif

template <typename A, int kBands, int kColumns,
          typename Ring = wgmma::RingShape<TileShape<A, kBands, kColumns>>>
struct Shape : Ring {
  struct Ports {
    CUtensorMap x;
  };

  class Fetcher {
   public:
    __device__ Fetcher(const Ports& ports, int first_line, uint16_t ranks)
        : x_(ports.x), line_(first_line), ranks_(ranks) {}

    __device__ void Aim(int32_t first_column, int32_t /*first_chunk*/) {
      first_column_ = first_column;
    }

    __device__ void Fetch(uint32_t stage, int32_t chunk, Barrier full) const {
#pragma unroll
      for (int box = 0; box < Ring::kXBytes / Ring::kBoxBytes; ++box) {
        const int32_t depth = chunk * Ring::kDepth;
        const int32_t column = first_column_ + box * Ring::kLineBytes / 2;
        CopyBox(stage + box * Ring::kBoxBytes + line_ * Ring::kLineBytes, x_,
                Ring::kByRows ? column : depth, (Ring::kByRows ? depth : column) + line_, ranks_,
                full);
      }
    }

   private:
    const CUtensorMap& x_;
    const int line_;
    const uint16_t ranks_;
    int32_t first_column_;
  };

  __device__ static void Store(const Product& product, const Ports& /*ports*/, std::byte* /*spare*/,
                               Sums<kBands, kColumns>& sums, wgmma::Tile tile, int warp) {
    Finish<A>(product, sums, tile.row_tile, tile.first_column, warp);
  }
};

}  // namespace

bool HasWgmma() {
  bool has = false;
  return cudaMemcpyFromSymbol(&has, built_for_hopper, sizeof(has)) == cudaSuccess && has;
}

cudaError_t LaunchWgmma(const Product& product, Tiling tiling, int multiprocessors,
                        cudaStream_t stream) {
  return VisitTensorType(product.a.dtype, [&]<typename A>(A) {
    const auto launch = [&]<typename S>(S) {
      typename S::Ports ports;
      const View lines = S::kByRows ? product.x : product.x.Transposed();
      const cudaError_t error = MapBoxes(lines, S::kLineBytes, S::kLines / tiling.peers, ports.x);
      if (error != cudaSuccess) return error;
      return wgmma::Launch<S>(product, ports, tiling, /*early=*/true, multiprocessors, stream);
    };
    if (tiling.columns == 16) return launch(Shape<A, 1, 16>{});
    if (tiling.columns == 64) {
      return tiling.bands == 1 ? launch(Shape<A, 1, 64>{}) : launch(Shape<A, 2, 64>{});
    }
    return tiling.bands == 1 ? launch(Shape<A, 1, 128>{}) : launch(Shape<A, 2, 128>{});
  });
}

}  // namespace sparsewire::two_four
