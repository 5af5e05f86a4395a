#include "kernels/cuda/runtime/cuda_lane.h"

#include <atomic>
#include <cstring>
#include <utility>

#include "kernels/cuda/map/map.h"
#include "kernels/cuda/sample/sample.h"
#include "kernels/cuda/sweep/sweep.h"
#include "kernels/cuda/top_k/top_k.h"

namespace sparsewire {
namespace {

std::atomic<int64_t> next_id = 0;

}  // namespace

CudaLane::CudaLane(Budgets& budgets, const DeviceAllocator& allocator, Stream stream,
                   HandlePool::Lease cusparse)
    : Lane(budgets),
      id_(next_id++),
      workspace_(budgets.workspace),
      resident_(budgets.resident),
      allocator_(allocator),
      stream_(std::move(stream)),
      cusparse_(std::move(cusparse)) {}

CudaLane::~CudaLane() { Synchronize(); }

void CudaLane::Read(const void* from, void* to, int64_t bytes) {
  Copy(from, to, bytes);
  Synchronize();
  if (!ok()) std::memset(to, 0, bytes);
}

void CudaLane::StoreEmptySums(const Epilogue& epilogue, MutableView y) {
  Launch(cudaMemsetAsync, y.data, 0, y.layout.reach() * SizeOf(y.dtype));
  if (!epilogue.is_identity()) Map(y, epilogue, y);
}

ResidentCsr CudaLane::Upload(const CanonicalCsr& host) { return UploadCsr(*this, host.array()); }

ResidentCsr CudaLane::Transpose(const ResidentCsr& a, bool conjugate) {
  return TransposeOnDevice(*this, a, conjugate);
}

Buffer CudaLane::DoAllocate(int64_t bytes, Lifetime lifetime) {
  absl::StatusOr<Buffer> memory = allocator_.Allocate(bytes, lifetime, stream_.get());
  Fail(memory.status());
  return std::move(memory).value_or(Buffer());
}

void CudaLane::DoCopy(const void* from, void* to, int64_t bytes) {
  Launch(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault);
}

void CudaLane::DoMap(View p, const Epilogue& epilogue, MutableView y) {
  Launch(LaunchMap, p, epilogue, y);
}

void CudaLane::DoSample(const Positions& positions, View dy, const Window& x, MutableView sums) {
  const int64_t splits = SampleSplits(dy, x, sums);
  const Buffer parts = Allocate(splits > 1 ? splits * positions.count * SizeOf(sums.dtype) : 0);
  Launch(LaunchSample, positions, dy, x, splits, parts.data(), sums);
}

void CudaLane::DoRun(SweepPass pass, const Sweep& sweep) { Launch(LaunchSweep, pass, sweep); }

void CudaLane::DoTopK(const ResidentCsr& a, const Queries& queries) {
  // All the lanes together then stay within what is left to kernels.
  const TopKParts parts(a, queries, workspace_.limit() / 32);
  const Buffer scratch = Allocate(parts.bytes());
  Launch(LaunchTopK, a, queries, parts, scratch.data());
}

void CudaLane::DoWait() {
  Synchronize();
  kept_.clear();
  if (!ok()) allocator_.RelieveDriver();
}

void CudaLane::Synchronize() { Fail(ToStatus(cudaStreamSynchronize(stream_.get()))); }

}  // namespace sparsewire
