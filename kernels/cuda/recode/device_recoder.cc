#include "kernels/cuda/recode/device_recoder.h"

#include "core/error.h"
#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/recode/passes.h"
#include "kernels/cuda/runtime/cuda_lane.h"

namespace sparsewire {
namespace {

ResidentCsr AllocateCsr(CudaLane& lane, DType dtype, int64_t rows, int64_t columns,
                        int64_t entries) {
  return {.dtype = dtype,
          .rows = rows,
          .columns = columns,
          .entries = entries,
          .offsets = lane.AllocateArray<int32_t>(rows + 1, Lifetime::kResident).memory,
          .column_indices = lane.AllocateArray<int32_t>(entries, Lifetime::kResident).memory,
          .values = lane.Allocate(entries * SizeOf(dtype), Lifetime::kResident)};
}

}  // namespace

ResidentCsr UploadCsr(CudaLane& lane, const Array& csr) {
  ResidentCsr copy = AllocateCsr(lane, csr.dtype(), csr.rows(), csr.columns(), csr.values.size());
  lane.Copy(csr.offsets.data(), copy.offsets.data(), csr.offsets.bytes());
  lane.Copy(csr.column_indices.data(), copy.column_indices.data(), csr.column_indices.bytes());
  lane.Copy(csr.values.data(), copy.values.data(), csr.values.bytes());
  return copy;
}

ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a, bool conjugate) {
  ResidentCsr transposed = AllocateCsr(lane, a.dtype, a.columns, a.rows, a.entries);
  const SortedKeys by_column = SortKeys(lane, {a.column_indices}, a.columns);
  lane.Launch(LaunchFindOffsets, by_column.keys.data(), transposed);
  lane.Launch(LaunchGatherEntries, a, by_column.positions.data(), conjugate, transposed);
  return transposed;
}

absl::StatusOr<Array> DeviceRecoder::FromDense(View dense) const {
  const int64_t size = dense.layout.size();
  if (size == 0) return Recoder::FromDense(dense);
  const Buffer memory = lane_.Allocate(size * SizeOf(dense.dtype), Lifetime::kScratch);
  lane_.Copy(dense.data, memory.data(), memory.size());
  const View resident(memory.data(), dense.dtype, dense.layout);

  const auto starts = lane_.AllocateArray<int64_t>(DivideUp(size, kElementsPerRun) + 1);
  lane_.Launch(LaunchCountNonZeros, resident, starts.data());
  const int64_t entries = ExclusiveSum(lane_, starts);
  lane_.Fail(CheckNonZeroCount(entries));
  const ResidentCsr csr = AllocateCsr(lane_, dense.dtype, dense.rows(), dense.columns(), entries);
  lane_.Launch(LaunchCollectNonZeros, resident, starts.data(), csr);
  return DownloadAndWait(csr);
}

absl::StatusOr<Elements> DeviceRecoder::ToDense(const Array& csr) const {
  const Layout layout = Layout::RowMajor(csr.rows(), csr.columns());
  if (layout.size() == 0) return Recoder::ToDense(csr);
  const ResidentCsr resident = UploadCsr(lane_, csr);
  const Buffer dense = lane_.Allocate(layout.size() * SizeOf(csr.dtype()), Lifetime::kScratch);
  lane_.Launch(cudaMemsetAsync, dense.data(), 0, dense.size());
  lane_.Launch(LaunchSpreadEntries, resident, MutableView(dense.data(), csr.dtype(), layout));
  Elements elements = Download(csr.dtype(), dense);
  RETURN_IF_ERROR(lane_.Wait());
  return elements;
}

absl::StatusOr<Array> DeviceRecoder::Transpose(const Array& csr) const {
  const ResidentCsr resident = UploadCsr(lane_, csr);
  return DownloadAndWait(TransposeOnDevice(lane_, resident, /*conjugate=*/false));
}

Elements DeviceRecoder::Download(DType dtype, const Buffer& device) const {
  const Buffer host = Buffer::Allocate(device.size());
  lane_.Copy(device.data(), host.data(), host.size());
  return {dtype, host};
}

absl::StatusOr<Array> DeviceRecoder::DownloadAndWait(const ResidentCsr& csr) const {
  Array host = CsrArray(csr.rows, csr.columns, Download(DType::kI32, csr.offsets),
                        Download(DType::kI32, csr.column_indices), Download(csr.dtype, csr.values));
  RETURN_IF_ERROR(lane_.Wait());
  return host;
}

}  // namespace sparsewire
