#include "kernels/cuda/two_four/tensor_map.h"

#include <array>

#include "kernels/cuda/two_four/product.h"

namespace sparsewire::two_four {
namespace {

// The driver is loaded only at run time, so its functions are found by name.
template <typename Function>
Function* DriverFunction(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function*>(function);
}

cudaError_t ToError(CUresult result) {
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

// Where the lowest tap of the last pixel lies, from the last pixel of the image.
int64_t UpperCorner(const WindowAxis& axis) {
  return axis.lowest() + int64_t{axis.pixels - 1} * axis.stride - (axis.sources - 1);
}

// A map holds corners and shifts in 8 bits, and strides in 3.
bool FitsMap(const WindowAxis& axis) {
  const auto is_corner = [](int64_t corner) { return corner >= INT8_MIN && corner <= INT8_MAX; };
  return is_corner(axis.lowest()) && is_corner(UpperCorner(axis)) &&
         axis.highest() - axis.lowest() <= UINT8_MAX && axis.stride <= 8;
}

}  // namespace

// A chunk must lie within one tap. Channels past the last come as zeros.
bool CopyEnginesFollow(const Window& x) {
  const int64_t pixel_bytes = x.block_columns * SizeOf(x.images.dtype);
  return x.groups == 1 && pixel_bytes % (x.taps() == 1 ? 16 : kChunkDepthBytes) == 0 &&
         FitsMap(x.height) && FitsMap(x.width);
}

cudaError_t MapBoxes(View matrix, int line_bytes, int lines, CUtensorMap& map) {
  static const auto encode =
      DriverFunction<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const int64_t size = SizeOf(matrix.dtype);
  const std::array<cuuint64_t, 2> extents = {static_cast<cuuint64_t>(matrix.columns()),
                                             static_cast<cuuint64_t>(matrix.rows())};
  const cuuint64_t stride = matrix.layout.row_stride * size;
  const std::array<cuuint32_t, 2> box = {static_cast<cuuint32_t>(line_bytes / size),
                                         static_cast<cuuint32_t>(lines)};
  const std::array<cuuint32_t, 2> steps = {1, 1};
  return ToError(encode(&map,
                        size == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8,
                        2, const_cast<std::byte*>(matrix.data), extents.data(), &stride, box.data(),
                        steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                        line_bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_32B,
                        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}

cudaError_t MapPixels(const Window& x, int pixels, CUtensorMap& map) {
  static const auto encode =
      DriverFunction<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const cuuint64_t channels = x.images.columns();
  const cuuint64_t width = x.width.sources;
  const cuuint64_t height = x.height.sources;
  const std::array extents = {channels, width, height, x.images.rows() / (width * height)};
  const std::array strides = {2 * channels, 2 * channels * width, 2 * channels * width * height};
  const std::array lower = {x.width.lowest(), x.height.lowest()};
  const std::array upper = {static_cast<int>(UpperCorner(x.width)),
                            static_cast<int>(UpperCorner(x.height))};
  const std::array<cuuint32_t, 4> steps = {1, static_cast<cuuint32_t>(x.width.stride),
                                           static_cast<cuuint32_t>(x.height.stride), 1};
  return ToError(encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 4,
                        const_cast<std::byte*>(x.images.data), extents.data(), strides.data(),
                        lower.data(), upper.data(), kChunkDepthBytes / 2, pixels, steps.data(),
                        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}

}  // namespace sparsewire::two_four
