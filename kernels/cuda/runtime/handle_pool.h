#pragma once

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/runtime/owned.h"

namespace sparsewire {

// cuSPARSE handles, which are slow to create and which hold a stream as state, so that each may
// have only one user. Thread-safe. It must outlive its leases.
class HandlePool {
 public:
  // Goes back to the pool when it is destroyed.
  using Lease = std::unique_ptr<cusparseContext, std::function<void(cusparseHandle_t)>>;

  absl::StatusOr<Lease> Acquire(cudaStream_t stream);

 private:
  std::mutex mutex_;
  std::vector<Owned<cusparseHandle_t, cusparseDestroy>> idle_;
};

}  // namespace sparsewire
