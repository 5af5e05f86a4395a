#include "kernels/cuda/runtime/device_allocator.h"

#include <exception>
#include <limits>

namespace sparsewire {
namespace {

// More than the code and the local memory of any kernel.
constexpr size_t kDriversNeed = 512 * kMiB;

void FreeResident(void* memory, cudaStream_t frees) {
  // An exception may have skipped the Wait that its holder owed it.
  if (std::uncaught_exceptions() > 0) cudaDeviceSynchronize();
  cudaFreeAsync(memory, frees);
}

}  // namespace

absl::StatusOr<DeviceAllocator> DeviceAllocator::Create(int device) {
  const cudaMemPoolProps properties = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = device}};
  cudaMemPool_t handle = nullptr;
  RETURN_IF_ERROR(ToStatus(cudaMemPoolCreate(&handle, &properties)));
  Pool pool(handle);

  // By default a pool gives its memory back at every wait, and makes one stream wait for another in
  // order to reuse a block.
  uint64_t keep_all = std::numeric_limits<uint64_t>::max();
  int no = 0;
  RETURN_IF_ERROR(
      ToStatus(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all)));
  RETURN_IF_ERROR(
      ToStatus(cudaMemPoolSetAttribute(handle, cudaMemPoolReuseAllowInternalDependencies, &no)));
  ASSIGN_OR_RETURN(Stream frees, NewStream());
  return DeviceAllocator(std::move(pool), std::move(frees));
}

absl::StatusOr<Buffer> DeviceAllocator::Allocate(int64_t bytes, Lifetime lifetime,
                                                 cudaStream_t stream) const {
  void* data = nullptr;
  const auto allocate = [&] {
    return ToStatus(cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream));
  };
  absl::Status status = allocate();
  if (absl::IsResourceExhausted(status)) {
    // The pool may have enough in frees that are still enqueued, or in pieces.
    RETURN_IF_ERROR(ToStatus(cudaStreamSynchronize(stream)));
    Trim();
    status = allocate();
  }
  RETURN_IF_ERROR(status);
  if (lifetime == Lifetime::kResident) {
    return Buffer({data, [on = frees_.get()](void* memory) { FreeResident(memory, on); }}, bytes);
  }
  return Buffer({data, [stream](void* memory) { cudaFreeAsync(memory, stream); }}, bytes);
}

void DeviceAllocator::RelieveDriver() const {
  size_t free = 0;
  size_t total = 0;
  if (ToStatus(cudaMemGetInfo(&free, &total)).ok() && free < kDriversNeed) Trim();
}

// These fail only on a lost device, which the next call on a lane reports.
void DeviceAllocator::Trim() const {
  cudaStreamSynchronize(frees_.get());
  cudaMemPoolTrimTo(pool_.get(), 0);
}

Buffer AllocatePinned(int64_t bytes) {
  void* data = nullptr;
  if (!ToStatus(cudaHostAlloc(&data, bytes, cudaHostAllocDefault)).ok()) return {};
  return {{data, cudaFreeHost}, bytes};
}

}  // namespace sparsewire
