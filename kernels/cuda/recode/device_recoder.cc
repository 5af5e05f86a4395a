#include "kernels/cuda/recode/device_recoder.h"

#include <numeric>
#include <vector>

#include "core/error.h"
#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/recode/packing.h"
#include "kernels/cuda/recode/passes.h"
#include "kernels/cuda/runtime/cuda_lane.h"

namespace sparsewire {
namespace {

ResidentCsr AllocateCsr(CudaLane& lane, DType dtype, MatrixShape shape, int64_t entries) {
  return {.dtype = dtype,
          .rows = shape.rows,
          .columns = shape.columns,
          .entries = entries,
          .offsets = lane.AllocateArray<int32_t>(shape.rows + 1, Lifetime::kResident).memory,
          .column_indices = lane.AllocateArray<int32_t>(entries, Lifetime::kResident).memory,
          .values = lane.Allocate(entries * SizeOf(dtype), Lifetime::kResident)};
}

Buffer Upload(CudaLane& lane, const std::byte* host, int64_t bytes) {
  Buffer device = lane.Allocate(bytes, Lifetime::kScratch);
  lane.Copy(host, device.data(), bytes);
  return device;
}

Elements Download(CudaLane& lane, DType dtype, const Buffer& device) {
  const Buffer host = Buffer::Allocate(device.size());
  lane.Keep(std::make_shared<Buffer>(host));  // In case its holder is cut short before the Wait.
  lane.Copy(device.data(), host.data(), host.size());
  return {dtype, host};
}

}  // namespace

DevicePacker::DevicePacker(CudaLane& lane, const Grouping& grouping)
    : lane_(lane),
      grouping_(grouping),
      values_(lane.Allocate(grouping.value_count() * SizeOf(grouping.dtype), Lifetime::kScratch)),
      meta_(lane.Allocate(grouping.meta_bytes(), Lifetime::kScratch)),
      tallies_(lane.AllocateArray<PackingTally>(TallyCount(grouping)).memory) {}

void DevicePacker::Enqueue(View dense, Pruning pruning) const {
  lane_.Launch(LaunchPack, dense, grouping_, pruning, values_.data(), meta_.data(),
               tallies_.As<PackingTally>().data());
}

absl::StatusOr<PackedParts> DevicePacker::DownloadAndWait() const {
  std::vector<PackingTally> tallies(TallyCount(grouping_));
  PackedParts parts = {Download(lane_, grouping_.dtype, values_),
                       Download(lane_, DType::kI8, meta_)};
  lane_.Copy(tallies_.data(), tallies.data(), tallies_.size());
  RETURN_IF_ERROR(lane_.Wait());
  const PackingTally total = std::accumulate(tallies.begin(), tallies.end(), PackingTally());
  parts.loss = total.loss;
  if (total.first_overfull != kSaturated) parts.first_overfull = total.first_overfull;
  return parts;
}

ResidentCsr UploadCsr(CudaLane& lane, const Array& csr) {
  ResidentCsr copy = AllocateCsr(lane, csr.dtype(), csr.matrix(), csr.values.size());
  lane.Copy(csr.offsets.data(), copy.offsets.data(), csr.offsets.bytes());
  lane.Copy(csr.column_indices.data(), copy.column_indices.data(), csr.column_indices.bytes());
  lane.Copy(csr.values.data(), copy.values.data(), csr.values.bytes());
  return copy;
}

ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a, bool conjugate) {
  ResidentCsr transposed = AllocateCsr(lane, a.dtype, {a.columns, a.rows}, a.entries);
  const SortedKeys by_column = SortKeys(lane, {a.column_indices}, a.columns);
  lane.Launch(LaunchFindOffsets, by_column.keys.data(), transposed);
  lane.Launch(LaunchGatherEntries, a, by_column.positions.data(), conjugate, transposed);
  return transposed;
}

absl::StatusOr<Array> DeviceRecoder::FromDense(View dense) const {
  const int64_t size = dense.layout.size();
  if (size == 0) return Recoder::FromDense(dense);
  const Buffer memory = Upload(lane_, dense.data, size * SizeOf(dense.dtype));
  const View resident(memory.data(), dense.dtype, dense.layout);

  const auto starts = lane_.AllocateArray<int64_t>(DivideUp(size, kElementsPerRun) + 1);
  lane_.Launch(LaunchCountNonZeros, resident, starts.data());
  const int64_t entries = ExclusiveSum(lane_, starts);
  lane_.Fail(CheckNonZeroCount(entries));
  const ResidentCsr csr = AllocateCsr(lane_, dense.dtype, dense.layout.shape(), entries);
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
  Elements elements = Download(lane_, csr.dtype(), dense);
  RETURN_IF_ERROR(lane_.Wait());
  return elements;
}

absl::StatusOr<Array> DeviceRecoder::Transpose(const Array& csr) const {
  const ResidentCsr resident = UploadCsr(lane_, csr);
  return DownloadAndWait(TransposeOnDevice(lane_, resident, /*conjugate=*/false));
}

absl::StatusOr<PackedParts> DeviceRecoder::Pack(View dense, const Grouping& grouping,
                                                Pruning pruning) const {
  if (dense.layout.size() == 0) return Recoder::Pack(dense, grouping, pruning);
  const Buffer memory = Upload(lane_, dense.data, dense.layout.reach() * SizeOf(dense.dtype));
  const DevicePacker packer(lane_, grouping);
  packer.Enqueue({memory.data(), dense.dtype, dense.layout}, pruning);
  return packer.DownloadAndWait();
}

absl::StatusOr<Elements> DeviceRecoder::Unpack(const Array& packed) const {
  const Layout layout = Layout::RowMajor(packed.rows(), packed.columns());
  if (layout.size() == 0) return Recoder::Unpack(packed);
  const Buffer values = Upload(lane_, packed.values.data(), packed.values.bytes());
  const Buffer meta = Upload(lane_, packed.meta.data(), packed.meta.bytes());
  const Buffer dense = lane_.Allocate(layout.size() * SizeOf(packed.dtype()), Lifetime::kScratch);
  lane_.Launch(LaunchUnpack, GroupingOf(packed), values.data(), meta.data(),
               MutableView(dense.data(), packed.dtype(), layout));
  Elements elements = Download(lane_, packed.dtype(), dense);
  RETURN_IF_ERROR(lane_.Wait());
  return elements;
}

absl::StatusOr<Array> DeviceRecoder::DownloadAndWait(const ResidentCsr& csr) const {
  Array host = CsrArray(csr.rows, csr.columns, Download(lane_, DType::kI32, csr.offsets),
                        Download(lane_, DType::kI32, csr.column_indices),
                        Download(lane_, csr.dtype, csr.values));
  RETURN_IF_ERROR(lane_.Wait());
  return host;
}

}  // namespace sparsewire
