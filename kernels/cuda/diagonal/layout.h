// Diagonals that neighbouring rows share, for stencils, bands and meshes times a vector. An entry
// then needs no column of its own, and a warp's reads of x are contiguous.
//
// 128 rows make a band, which stores each diagonal that any of them has an entry on: its distance
// from the main one, a bit for each row that has an entry there, and 128 values. Where a mesh has
// several unknowns at each point, only every `period`th row has the same diagonals, so that many
// bands take turns at the rows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/cuda/layout/interleaving.h"
#include "kernels/cuda/layout/laid_out.h"

namespace sparsewire::diagonal {

// A warp takes a band, and four rows a thread make each f32 value load 16 bytes wide.
inline constexpr int kRowsPerThread = 4;
inline constexpr int kRowsPerBand = 32 * kRowsPerThread;

// Bit `lane` of word `k` is for row `k` of that thread.
struct alignas(16) Mask {
  uint32_t words[kRowsPerThread];
};

struct Bands {
  int64_t rows = 0;
  int period = 1;

  constexpr int64_t count() const { return DivideUp(rows, kRowsPerBand * period) * period; }

  // May be past the last row.
  constexpr uint32_t Row(uint32_t band, int lane, int k) const {
    return (band / period * kRowsPerBand + k * 32 + lane) * period + band % period;
  }
};

struct Matrix : LaidOut {
  struct Tuning {
    int split_bits = 0;  // 2^bits warps share a band, which keeps the GPU busy if bands are few.
    int pass_bytes = kWidestLoad;
  };

  Bands bands;
  const int64_t* first_diagonals = nullptr;  // Of each band, and one more.
  const int32_t* distances = nullptr;        // Column less row.
  const Mask* masks = nullptr;
  const void* entries = nullptr;  // Each diagonal's are interleaved.
};

// Declines a matrix whose diagonals are too empty to save any bytes.
std::optional<Matrix> LayOut(Builder& builder, const ResidentCsr& a);

std::vector<Matrix::Tuning> Alternatives(const Matrix& a, int64_t row_bytes);

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream);

}  // namespace sparsewire::diagonal
