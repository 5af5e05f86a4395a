#include "kernels/cuda/recode/passes.h"
#include "kernels/cuda/runtime/for_each.cuh"

namespace sparsewire {
namespace {

__device__ int64_t RowOf(int64_t entry, const int32_t* offsets, int64_t rows) {
  return PartitionPoint(rows, [&](int64_t row) { return offsets[row + 1] <= entry; });
}

template <typename T>
cudaError_t GatherEntries(const ResidentCsr& a, const uint32_t* positions, bool conjugate,
                          const ResidentCsr& transposed, cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int32_t* offsets = a.offsets.As<int32_t>().data();
  const T* from = a.values.As<T>().data();
  T* values = transposed.values.As<T>().data();
  int32_t* columns = transposed.column_indices.As<int32_t>().data();
  return ForEach(a.entries, stream, [=] __device__(int64_t entry) {
    const int64_t position = positions[entry];
    values[entry] = conjugate ? Conjugate(from[position]) : from[position];
    columns[entry] = RowOf(position, offsets, rows);
  });
}

// A warp walks over its run, calling `visit(position, value, rank)` for each element, where `rank`
// counts the run's non-zeros before it. Returns how many the run has.
template <typename T, typename Visitor>
__device__ int WalkRun(View dense, int64_t thread, Visitor visit) {
  const int64_t size = dense.rows() * dense.columns();
  const int place = thread % kWarpSize;
  int count = 0;
  for (int step = 0; step < kElementsPerRun; step += kWarpSize) {
    const int64_t position = thread / kWarpSize * kElementsPerRun + step + place;
    const T value = position < size ? reinterpret_cast<const T*>(dense.data)[position] : T{};
    const unsigned non_zeros = __ballot_sync(kWholeWarp, !IsZero(value));
    if (position < size) visit(position, value, count + __popc(non_zeros & ((1U << place) - 1)));
    count += __popc(non_zeros);
  }
  return count;
}

int64_t RunsOf(View dense) { return DivideUp(dense.layout.size(), kElementsPerRun); }

template <typename T>
cudaError_t CountNonZeros(View dense, int64_t* counts, cudaStream_t stream) {
  return ForEach((RunsOf(dense) + 1) * kWarpSize, stream, [=] __device__(int64_t thread) {
    const int count = WalkRun<T>(dense, thread, [](int64_t, T, int) {});
    if (thread % kWarpSize == 0) counts[thread / kWarpSize] = count;
  });
}

template <typename T>
cudaError_t CollectNonZeros(View dense, const int64_t* starts, const ResidentCsr& csr,
                            cudaStream_t stream) {
  const int64_t entries = csr.entries;
  int32_t* offsets = csr.offsets.As<int32_t>().data();
  int32_t* columns = csr.column_indices.As<int32_t>().data();
  T* values = csr.values.As<T>().data();
  return ForEach(RunsOf(dense) * kWarpSize, stream, [=] __device__(int64_t thread) {
    if (thread == 0) offsets[dense.rows()] = entries;
    WalkRun<T>(dense, thread, [&](int64_t position, T value, int rank) {
      const int64_t entry = starts[thread / kWarpSize] + rank;
      const int64_t column = position % dense.columns();
      if (column == 0) offsets[position / dense.columns()] = entry;
      if (IsZero(value)) return;
      columns[entry] = column;
      values[entry] = value;
    });
  });
}

template <typename T>
cudaError_t SpreadEntries(const ResidentCsr& csr, MutableView dense, cudaStream_t stream) {
  const int32_t* offsets = csr.offsets.As<int32_t>().data();
  const int32_t* columns = csr.column_indices.As<int32_t>().data();
  const T* values = csr.values.As<T>().data();
  return ForEach(csr.entries, stream, [=] __device__(int64_t entry) {
    dense.At<T>(RowOf(entry, offsets, dense.rows()), columns[entry]) = values[entry];
  });
}

}  // namespace

cudaError_t LaunchFindOffsets(const uint32_t* rows, const ResidentCsr& transposed,
                              cudaStream_t stream) {
  const int64_t entries = transposed.entries;
  int32_t* offsets = transposed.offsets.As<int32_t>().data();
  return ForEach(transposed.rows + 1, stream, [=] __device__(int64_t row) {
    offsets[row] = PartitionPoint(entries, [&](int64_t entry) { return rows[entry] < row; });
  });
}

cudaError_t LaunchGatherEntries(const ResidentCsr& a, const uint32_t* positions, bool conjugate,
                                const ResidentCsr& transposed, cudaStream_t stream) {
  return VisitValueType(a.dtype, [&]<typename T>(T) {
    return GatherEntries<T>(a, positions, conjugate, transposed, stream);
  });
}

cudaError_t LaunchCountNonZeros(View dense, int64_t* counts, cudaStream_t stream) {
  return VisitValueType(dense.dtype,
                        [&]<typename T>(T) { return CountNonZeros<T>(dense, counts, stream); });
}

cudaError_t LaunchCollectNonZeros(View dense, const int64_t* starts, const ResidentCsr& csr,
                                  cudaStream_t stream) {
  return VisitValueType(
      dense.dtype, [&]<typename T>(T) { return CollectNonZeros<T>(dense, starts, csr, stream); });
}

cudaError_t LaunchSpreadEntries(const ResidentCsr& csr, MutableView dense, cudaStream_t stream) {
  return VisitValueType(dense.dtype,
                        [&]<typename T>(T) { return SpreadEntries<T>(csr, dense, stream); });
}

}  // namespace sparsewire
