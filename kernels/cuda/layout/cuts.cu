#include "core/product_types.h"
#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/cuts.h"
#include "kernels/cuda/layout/pass.cuh"

namespace sparsewire {
namespace {

constexpr int kBlockThreads = 256;

__device__ bool IsLong(const CutRow* cut) {
  return cut[1].first_partial - cut[0].first_partial > kWarpSize;
}

// The first threads are a warp for each pack of a long row; then comes a thread for each pack of
// every other.
template <typename T, int kCount>
__global__ void SumCuts(Cuts cuts, int team_bits, const __grid_constant__ Pass pass) {
  const int64_t long_threads = int64_t{cuts.long_row_count} * kWarpSize << team_bits;
  const bool as_warp = ThreadIndex() < long_threads;
  const int64_t pack = as_warp ? ThreadIndex() / kWarpSize : ThreadIndex() - long_threads;
  const int64_t index = as_warp ? cuts.long_rows[pack >> team_bits] : pack >> team_bits;
  const int column = (pack & ((1 << team_bits) - 1)) * kCount;
  const bool idle =
      column >= pass.width || index >= cuts.row_count || IsLong(cuts.rows + index) != as_warp;
  const CutRow cut = idle ? CutRow{} : cuts.rows[index];
  const int32_t end = idle ? 0 : cuts.rows[index + 1].first_partial;
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  if (idle) return;

  Pack<T, kCount> sum = {};
  const int lane = as_warp ? LaneIndex() : 0;
#pragma unroll 4
  for (int32_t at = cut.first_partial + lane; at < end; at += as_warp ? kWarpSize : 1) {
    Accumulate(sum, PartialSum<T, kCount>(pass, at, column));
  }
  for (int distance = as_warp ? kWarpSize / 2 : 0; distance > 0; distance /= 2) {
    Accumulate(sum, Shuffle(sum, lane ^ distance));
  }
  if (lane == 0) StoreRow(pass, cut.row, column, sum);
}

// From Hopper on, a kernel can start while the one before it ends, and wait for it by itself.
bool CanStartEarly() {
  static const bool kCan = [] {
    cudaFuncAttributes attributes = {};
    cudaFuncGetAttributes(&attributes, SumCuts<float, 1>);
    return attributes.ptxVersion >= 90;
  }();
  return kCan;
}

template <typename T, int kCount>
cudaError_t Launch(const Cuts& cuts, const Pass& pass, cudaStream_t stream) {
  const int team_bits = TeamBits(pass, kCount);
  const int64_t threads = (int64_t{cuts.long_row_count} * kWarpSize + cuts.row_count) << team_bits;
  cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch = {.gridDim = dim3(DivideUp(threads, kBlockThreads)),
                                     .blockDim = kBlockThreads,
                                     .stream = stream,
                                     .attrs = &early,
                                     .numAttrs = CanStartEarly()};
  return cudaLaunchKernelEx(&launch, SumCuts<T, kCount>, cuts, team_bits, pass);
}

}  // namespace

Cuts ListCuts(Builder& builder, std::span<const CutRow> rows, int32_t partial_count) {
  if (!builder.ok()) return {};
  const auto row_count = static_cast<int32_t>(rows.size() - 1);
  const auto long_rows = builder.Keep<int32_t>(partial_count / kWarpSize);
  int32_t* count = builder.Filled(builder.Scratch<int32_t>(1), 0).data();
  builder.ForEach(row_count, [=] __device__(int64_t index) {
    if (IsLong(&rows[index])) long_rows[atomicAdd(count, 1)] = index;
  });
  return {partial_count, row_count, builder.Read(count), rows.data(), long_rows.data()};
}

cudaError_t LaunchSumCuts(const Cuts& cuts, const Pass& pass, cudaStream_t stream) {
  return VisitValueType(pass.x_dtype, [&]<typename X>(X) {
    return pass.is_vector ? Launch<Sum<X>, 1>(cuts, pass, stream)
                          : Launch<Sum<X>, kColumnsPerPack<X>>(cuts, pass, stream);
  });
}

}  // namespace sparsewire
