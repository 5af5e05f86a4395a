#include "kernels/cuda/runtime/cuda_lane.h"

#include <atomic>
#include <utility>

#include "kernels/cuda/map/map.h"
#include "kernels/cuda/transpose/transpose.h"

namespace sparsewire {
namespace {

std::atomic<int64_t> next_id = 0;

}  // namespace

CudaLane::CudaLane(Budgets& budgets, const DeviceAllocator& allocator, Stream stream,
                   HandlePool::Lease cusparse)
    : Lane(budgets),
      id_(next_id++),
      allocator_(allocator),
      stream_(std::move(stream)),
      cusparse_(std::move(cusparse)) {}

CudaLane::~CudaLane() { Synchronize(); }

ResidentCsr CudaLane::Upload(const CanonicalCsr& host) {
  const auto upload = [this](const Elements& part) {
    Buffer copy = Allocate(part.bytes(), Lifetime::kResident);
    Copy(part.data(), copy.data(), part.bytes());
    return copy;
  };
  const Array& csr = host.array();
  return {host.dtype(),      host.rows(),         host.columns(),
          host.entries(),    upload(csr.offsets), upload(csr.column_indices),
          upload(csr.values)};
}

ResidentCsr CudaLane::Transpose(const ResidentCsr& a) { return TransposeOnDevice(*this, a); }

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

void CudaLane::DoWait() {
  Synchronize();
  kept_.clear();
}

void CudaLane::Synchronize() { Fail(ToStatus(cudaStreamSynchronize(stream_.get()))); }

}  // namespace sparsewire
