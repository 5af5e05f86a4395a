#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "core/buffer.h"
#include "kernels/cuda/runtime/stream.h"
#include "kernels/lane.h"

namespace sparsewire {

// Stream-ordered device memory, from a pool that keeps what is freed for the next caller.
// Thread-safe. It must outlive its buffers.
class DeviceAllocator {
 public:
  static absl::StatusOr<DeviceAllocator> Create(int device);

  // Valid for work enqueued on `stream` from now on, and aligned to 256 bytes. It holds whatever
  // its last user left. All but resident memory is also freed in the order of `stream`, which must
  // outlive it.
  absl::StatusOr<Buffer> Allocate(int64_t bytes, Lifetime lifetime, cudaStream_t stream) const;

  // If the driver has little memory left, gives it what the pool holds idle. It needs some of its
  // own to load a kernel.
  void RelieveDriver() const;

 private:
  using Pool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;

  DeviceAllocator(Pool pool, Stream frees) : pool_(std::move(pool)), frees_(std::move(frees)) {}

  void Trim() const;

  Pool pool_;
  // Resident memory is idle when it is dropped, and may outlive the lane that allocated it.
  Stream frees_;
};

// Page-locked host memory for a StagingPool. Empty if there is none to be had.
Buffer AllocatePinned(int64_t bytes);

}  // namespace sparsewire
