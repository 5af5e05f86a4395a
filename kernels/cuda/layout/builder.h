#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

class CudaLane;

// The indices of a CSR matrix, in a form that device code can capture.
struct Pattern {
  explicit Pattern(const ResidentCsr& a)
      : rows(a.rows),
        offsets(a.offsets.As<int32_t>().data()),
        columns(a.column_indices.As<int32_t>().data()) {}

  constexpr int32_t Length(int64_t row) const { return offsets[row + 1] - offsets[row]; }

  int64_t rows;
  const int32_t* offsets;
  const int32_t* columns;
};

// No layout declines a matrix this small, so that tests can give every kernel every shape.
inline bool IsTiny(const ResidentCsr& a) {
  return a.entries <= 1 << 15 && a.rows <= 1 << 15 && a.columns <= 1 << 22;
}

// Layouts that spend bytes on each row decline such a matrix before they take any scratch.
inline bool IsMostlyEmptyRows(const ResidentCsr& a) { return !IsTiny(a) && a.rows > 4 * a.entries; }

// A lane as CUDA files see it while they lay out a matrix, with no Abseil in sight. Once the lane
// has failed, calls do nothing, arrays are empty and what is read back is zero.
class Builder {
 public:
  explicit Builder(CudaLane& lane) : lane_(lane) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // Waits for the lane, since kept memory that no plan took is freed at once.
  ~Builder();

  // Device memory that lasts as long as this builder, and that lasts as long as the plan.
  template <typename T>
  std::span<T> Scratch(int64_t count) {
    return AllocateScratch(count * static_cast<int64_t>(sizeof(T))).template As<T>();
  }
  template <typename T>
  std::span<T> Keep(int64_t count) {
    return AllocateKept(count * static_cast<int64_t>(sizeof(T))).template As<T>();
  }

  // For CUDA files only. See ForEach in for_each.cuh.
  template <typename Body>
  void ForEach(int64_t count, Body body);

  // Runs `body(index, lane)` on all the threads of a warp for each index.
  template <typename Body>
  void ForEachWarp(int64_t count, Body body);

  template <typename T>
  std::span<T> Filled(std::span<T> array, uint8_t byte) {
    Fill(array.data(), byte, array.size_bytes());
    return array;
  }

  // Waits for the work so far.
  template <typename T>
  T Read(const T* address) {
    T value = {};
    Download(address, &value, sizeof(T));
    return ok() ? value : T{};
  }

  // Replaces each number by the sum of those before it, and waits to return the last of these sums.
  int64_t ExclusiveSum(std::span<int64_t> numbers);

  struct Sorted {
    std::span<const uint32_t> keys;
    std::span<const uint32_t> positions;  // Where each stood before.
  };
  // Stable, into scratch memory.
  Sorted Sort(std::span<uint32_t> keys, uint32_t largest_key);

  int multiprocessors() { return Attribute(cudaDevAttrMultiProcessorCount); }
  int shared_bytes_per_multiprocessor() {
    return Attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  }

  // Whether the resident budget could hold this much more without evicting anything.
  bool HasRoomFor(int64_t bytes) const;

  bool ok() const;
  const std::vector<Buffer>& kept() const { return kept_; }

 private:
  Buffer AllocateScratch(int64_t bytes);
  Buffer AllocateKept(int64_t bytes);
  void Fill(void* address, uint8_t byte, size_t bytes);
  void Download(const void* from, void* to, int64_t bytes);
  int Attribute(cudaDeviceAttr attribute);
  cudaStream_t stream() const;
  void Check(cudaError_t error);

  CudaLane& lane_;
  std::vector<Buffer> scratch_;
  std::vector<Buffer> kept_;
};

}  // namespace sparsewire
