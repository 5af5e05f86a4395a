#include <utility>
#include <vector>

#include "core/error.h"
#include "kernels/backends.h"
#include "kernels/cuda/families.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/cuda/runtime/device.h"
#include "kernels/cuda/vendor/cusparse_kernels.h"

namespace sparsewire {
namespace {

class CudaBackend : public Backend {
 public:
  CudaBackend(const Options& options, const cudaDeviceProp& properties, DeviceAllocator allocator)
      : Backend(options, static_cast<int64_t>(properties.totalGlobalMem), AllocatePinned),
        device_(properties.name),
        allocator_(std::move(allocator)) {
    kernels_.insert(kernels_.end(), kCusparseKernels.begin(), kCusparseKernels.end());
  }

  absl::StatusOr<std::unique_ptr<Lane>> NewLane() override {
    ASSIGN_OR_RETURN(Stream stream, NewStream());
    ASSIGN_OR_RETURN(HandlePool::Lease cusparse, handles_.Acquire(stream.get()));
    return std::make_unique<CudaLane>(budgets(), allocator_, std::move(stream),
                                      std::move(cusparse));
  }

  const char* name() const override { return "cuda"; }
  std::string device() const override { return device_; }

  // Two overlap their copies with each other's kernels, while two more send their replies.
  int useful_lanes() const override { return 4; }

  std::span<const Kernel> kernels() const override { return kernels_; }

 private:
  const std::string device_;
  const DeviceAllocator allocator_;
  HandlePool handles_;
  std::vector<Kernel> kernels_ = {CudaFamilies().begin(), CudaFamilies().end()};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenCudaBackend(const Backend::Options& options) {
  cudaDeviceProp properties = {};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, kDevice)) {
    return absl::FailedPreconditionError(
        absl::StrCat("CUDA finds no GPU to use: ", cudaGetErrorString(error)));
  }
  if (properties.major < 8) {
    return absl::FailedPreconditionError(absl::StrCat(properties.name, " has compute capability ",
                                                      properties.major, ".", properties.minor,
                                                      ", but 8.0 or later is needed"));
  }
  RETURN_IF_ERROR(CheckCusparseVersion());
  ASSIGN_OR_RETURN(DeviceAllocator allocator, DeviceAllocator::Create(kDevice));
  return std::make_unique<CudaBackend>(options, properties, std::move(allocator));
}

}  // namespace sparsewire
