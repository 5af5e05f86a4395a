#include "kernels/cuda/runtime/device_allocator.h"

#include <limits>

namespace sparsewire {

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
  RETURN_IF_ERROR(ToStatus(cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream)));
  cudaStream_t free_on = lifetime == Lifetime::kResident ? frees_.get() : stream;
  return Buffer({data, [free_on](void* memory) { cudaFreeAsync(memory, free_on); }}, bytes);
}

Buffer AllocatePinned(int64_t bytes) {
  void* data = nullptr;
  if (!ToStatus(cudaHostAlloc(&data, bytes, cudaHostAllocDefault)).ok()) return {};
  return {{data, cudaFreeHost}, bytes};
}

}  // namespace sparsewire
