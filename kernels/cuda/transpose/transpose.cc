#include "kernels/cuda/transpose/transpose.h"

#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/transpose/gather.h"

namespace sparsewire {

ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a) {
  ResidentCsr transposed = {
      .dtype = a.dtype,
      .rows = a.columns,
      .columns = a.rows,
      .entries = a.entries,
      .offsets = lane.AllocateArray<int32_t>(a.columns + 1, Lifetime::kResident).memory,
      .column_indices = lane.Allocate(a.column_indices.size(), Lifetime::kResident),
      .values = lane.Allocate(a.values.size(), Lifetime::kResident)};
  const SortedKeys by_column = SortKeys(lane, {a.column_indices}, a.columns);
  lane.Launch(LaunchFindOffsets, by_column.keys.data(), transposed);
  lane.Launch(LaunchGatherEntries, a, by_column.positions.data(), transposed);
  return transposed;
}

}  // namespace sparsewire
