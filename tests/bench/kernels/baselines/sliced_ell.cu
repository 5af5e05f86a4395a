#include "kernels/cuda/runtime/for_each.cuh"
#include "tests/bench/kernels/baselines/sliced_ell.h"

namespace sparsewire::bench {
namespace {

template <typename T>
cudaError_t FillSlices(const ResidentCsr& a, const int64_t* starts, const SlicedEll& ell,
                       cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int slice_rows = ell.slice_rows;
  const int32_t* offsets = a.offsets.As<int32_t>().data();
  const int32_t* columns = a.column_indices.As<int32_t>().data();
  const T* values = a.values.As<T>().data();
  int32_t* ell_offsets = ell.offsets.As<int32_t>().data();
  int32_t* ell_columns = ell.column_indices.As<int32_t>().data();
  T* ell_values = ell.values.As<T>().data();
  // The last slice is as tall as the others.
  return ForEach(RoundUp(rows, slice_rows), stream, [=] __device__(int64_t row) {
    const int64_t slice = row / slice_rows;
    if (row == 0) ell_offsets[0] = 0;
    if (row % slice_rows == 0) ell_offsets[slice + 1] = static_cast<int32_t>(starts[slice + 1]);
    int64_t entry = row < rows ? offsets[row] : 0;
    const int64_t end = row < rows ? offsets[row + 1] : 0;
    for (int64_t at = starts[slice] + row % slice_rows; at < starts[slice + 1]; at += slice_rows) {
      ell_columns[at] = entry < end ? columns[entry] : -1;
      ell_values[at] = entry < end ? values[entry] : T{};
      ++entry;
    }
  });
}

}  // namespace

cudaError_t LaunchSizeSlices(const ResidentCsr& a, int slice_rows, int64_t* sizes,
                             cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int32_t* offsets = a.offsets.As<int32_t>().data();
  return ForEach(DivideUp(rows, slice_rows), stream, [=] __device__(int64_t slice) {
    int longest = 0;
    for (int64_t row = slice * slice_rows; row < (slice + 1) * slice_rows && row < rows; ++row) {
      longest = max(longest, offsets[row + 1] - offsets[row]);
    }
    sizes[slice] = int64_t{longest} * slice_rows;
  });
}

cudaError_t LaunchFillSlices(const ResidentCsr& a, const int64_t* starts, const SlicedEll& ell,
                             cudaStream_t stream) {
  return VisitValueType(a.dtype,
                        [&]<typename T>(T) { return FillSlices<T>(a, starts, ell, stream); });
}

}  // namespace sparsewire::bench
