// The kernels that multiply by a two_four::Matrix.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

#include "core/epilogue.h"
#include "core/view.h"
#include "kernels/cuda/two_four/layout.h"
#include "kernels/window.h"

namespace sparsewire::two_four {

// How blocks share out a product.
struct Tiling {
  int bands = 1;
  int columns = 16;  // Of x and y.
  int splits = 1;    // Blocks that each take a part of the depth.
  int peers = 1;     // Blocks, one above the other, that fetch x together.

  constexpr int64_t RowTiles(const Matrix& a) const { return DivideUp(a.bands, bands); }
  constexpr int64_t Tiles(const Matrix& a, int64_t width) const {
    return RowTiles(a) * DivideUp(width, columns);
  }
};

// For wgmma on a window. Layers are often so small that the tiles make a wave or two, and with
// three widths one of them mostly fills its last wave. Two splits leave a whole warpgroup to store
// a strip.
inline constexpr std::array<Tiling, 10> kWindowTilings = {{{1, 96},
                                                           {1, 128},
                                                           {1, 192},
                                                           {2, 128},
                                                           {1, 96, 1, 2},
                                                           {1, 128, 1, 2},
                                                           {1, 192, 1, 2},
                                                           {1, 96, 2},
                                                           {1, 128, 2},
                                                           {1, 192, 2}}};

constexpr bool PairsBands(const Epilogue& epilogue) {
  return epilogue.has_gate() && epilogue.pairing == Pairing::kConcatenated;
}

struct Product {
  // What the part of the epilogue before the activation depends on.
  enum class Affine : uint8_t { kNothing, kByRow, kByElement };

  Product(const Matrix& a, View x, const Epilogue& epilogue, MutableView y);

  Matrix a;
  // Row-major for 16-bit values and column-major for i8, as the tensor cores want it, with a stride
  // that is a multiple of 16 bytes.
  View x;
  MutableView y;
  Epilogue epilogue;
  Affine affine = Affine::kNothing;
  bool aligned;  // Each row of y is whole blocks of columns, which start at multiples of 16 bytes.

  constexpr bool pairs_bands() const { return PairsBands(epilogue); }

  // Band `index` of a tile that has `bands`; at least a.bands if there is none. Under a
  // concatenated gate, a tile has a band of each half.
  constexpr int32_t BandOf(int32_t row_tile, int index, int bands) const {
    if (!pairs_bands()) return row_tile * bands + index;
    return row_tile < a.bands / 2 ? row_tile + index * (a.bands / 2) : a.bands;
  }
};

// For sm_80 and later. The tiling is 1 x 16 or 2 x 64, with no peers. With splits, `partials` has
// MmaPartialBytes.
cudaError_t LaunchMma(const Product& product, Tiling tiling, std::byte* partials,
                      cudaStream_t stream);

constexpr int64_t MmaPartialBytes(const Matrix& a, int64_t width, Tiling tiling) {
  const int64_t tile = int64_t{kBandRows} * tiling.bands * tiling.columns;
  return tiling.splits > 1 ? tiling.Tiles(a, width) * tiling.splits * tile * 4 : 0;
}

// Whether this is a Hopper GPU, and the program was built for it.
bool HasWgmma();

// The tiling is 1 x 16, or 1 or 2 by 64 or 128. Splits times peers is 1, 2, 4 or 8.
cudaError_t LaunchWgmma(const Product& product, Tiling tiling, int multiprocessors,
                        cudaStream_t stream);

// These two take a forward window on images that have the dtype of a 16-bit matrix, in place of
// the product's x. The first takes any such.
cudaError_t LaunchMmaWindow(const Product& product, const Window& x, cudaStream_t stream);

// The tiling is one of kWindowTilings, and the window is one that the copy engines can follow.
cudaError_t LaunchWgmmaWindow(const Product& product, const Window& x, Tiling tiling,
                              int multiprocessors, cudaStream_t stream);
bool CopyEnginesFollow(const Window& x);

// For an f32 x, which the tensor cores cannot take without rounding it. It ignores the epilogue.
cudaError_t LaunchWidened(const Product& product, cudaStream_t stream);

// From an i8 operand to a column-major copy whose stride is a multiple of kTransposedRows.
inline constexpr int kTransposedRows = 32;
cudaError_t LaunchTranspose(View from, MutableView to, cudaStream_t stream);

}  // namespace sparsewire::two_four
