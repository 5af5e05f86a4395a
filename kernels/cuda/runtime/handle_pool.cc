#include "kernels/cuda/runtime/handle_pool.h"

#include "core/error.h"
#include "kernels/cuda/runtime/cuda_status.h"

namespace sparsewire {

absl::StatusOr<HandlePool::Lease> HandlePool::Acquire(cudaStream_t stream) {
  cusparseHandle_t handle = nullptr;
  {
    // Handles are created under the lock too: cuSPARSE 12.6 races while it first loads the driver.
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      RETURN_IF_ERROR(ToStatus(cusparseCreate(&handle)));
    } else {
      handle = idle_.back().release();
      idle_.pop_back();
    }
  }
  Lease lease(handle, [this](cusparseHandle_t returned) {
    const std::lock_guard lock(mutex_);
    idle_.emplace_back(returned);
  });
  RETURN_IF_ERROR(ToStatus(cusparseSetStream(handle, stream)));
  return lease;
}

}  // namespace sparsewire
