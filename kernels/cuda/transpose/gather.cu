#include "kernels/cuda/runtime/for_each.cuh"
#include "kernels/cuda/transpose/gather.h"

namespace sparsewire {
namespace {

template <typename T>
cudaError_t GatherEntries(const ResidentCsr& a, const uint32_t* positions,
                          const ResidentCsr& transposed, cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int32_t* row_ends = a.offsets.As<int32_t>().data() + 1;
  const T* from = a.values.As<T>().data();
  T* values = transposed.values.As<T>().data();
  int32_t* columns = transposed.column_indices.As<int32_t>().data();
  return ForEach(a.entries, stream, [=] __device__(int64_t entry) {
    const int64_t position = positions[entry];
    values[entry] = from[position];
    columns[entry] = PartitionPoint(rows, [&](int64_t row) { return row_ends[row] <= position; });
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

cudaError_t LaunchGatherEntries(const ResidentCsr& a, const uint32_t* positions,
                                const ResidentCsr& transposed, cudaStream_t stream) {
  return VisitValueType(
      a.dtype, [&]<typename T>(T) { return GatherEntries<T>(a, positions, transposed, stream); });
}

}  // namespace sparsewire
